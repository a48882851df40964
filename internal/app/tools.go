package app

import (
	"context"
	"encoding/json"
	"slices"
	"uuid"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/delivery"
	"github.com/openclawgo/openclaw-go/internal/gateway"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/tool"
	crontool "github.com/openclawgo/openclaw-go/internal/tool/cron"
	"github.com/openclawgo/openclaw-go/internal/tool/exec"
	"github.com/openclawgo/openclaw-go/internal/tool/file"
	"github.com/openclawgo/openclaw-go/internal/tool/memory"
	"github.com/openclawgo/openclaw-go/internal/tool/message"
	"github.com/openclawgo/openclaw-go/internal/tool/sessions"
	"github.com/openclawgo/openclaw-go/internal/tool/spawn"
	"github.com/openclawgo/openclaw-go/internal/tool/web"
)

// tools returns the built-in tools, in the order in which a model is shown them.
func (c *core) tools() []tool.Tool {
	spawner := &spawn.Spawner{DB: c.DB, Queue: c.Queue, Abort: c.Runner.Abort}
	return slices.Concat(
		file.Tools(),
		[]tool.Tool{exec.Tool(), exec.ProcessTool(), message.Tool(c.sendForRun), crontool.Tool(c.callForRun)},
		web.Tools(),
		[]tool.Tool{c.children.browser.Tool()},
		memory.Tools(),
		sessions.Tools(c.DB, c.Queue),
		spawner.Tools(),
	)
}

// sendForRun serves the message tool.
func (c *core) sendForRun(ctx context.Context, by run.Request, want run.Delivery, text channel.Message, files ...channel.Attachment) (run.Sent, error) {
	return c.Outbox.Send(ctx, want, delivery.Letter{
		ID: "tool:" + uuid.New().String(), RunID: by.ID, Own: &by.Delivery, Purpose: delivery.ByAgent, Message: text, Attachments: files,
	})
}

// callForRun serves the tools that use the gateway's methods.
func (c *core) callForRun(ctx context.Context, method string, params any) (json.RawMessage, error) {
	return gateway.Local(c.methods, c.hub).Call(ctx, protocol.Request{Method: method, Params: params})
}
