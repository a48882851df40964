package mcp

import (
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"
)

// forgottenKey has, in a call's context, an *atomic.Bool that is set if the server does not know
// the session, as after its restart.
type forgottenKey struct{}

// hasForgotten reports whether a request was turned away with its session. The protocol has 404
// for that, and the reference server 400. A call that has run may fail in the same way, so a ping
// must be turned away too. The library would not send one, as it may give the connection up.
func (r *remote) hasForgotten(req *http.Request, status int) bool {
	// A stream that is resumed with a GET belongs to a call that was taken.
	if req.Method != http.MethodPost || req.Header.Get("Mcp-Session-Id") == "" || status != http.StatusNotFound && status != http.StatusBadRequest {
		return false
	}
	ctx, cancel := context.WithTimeout(req.Context(), slowPatience)
	defer cancel()
	ping, err := http.NewRequestWithContext(ctx, http.MethodPost, req.URL.String(), strings.NewReader(`{"jsonrpc":"2.0","id":"session","method":"ping"}`))
	if err != nil {
		return false
	}
	ping.Header = req.Header.Clone()
	resp, err := r.base.RoundTrip(ping)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	if resp.StatusCode != status {
		return false
	}
	answer, err := io.ReadAll(io.LimitReader(resp.Body, maxMessage))
	return err == nil && gjson.GetBytes(answer, "error.code").Int() != jsonrpc.CodeMethodNotFound
}
