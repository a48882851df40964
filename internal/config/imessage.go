package config

import (
	"cmp"
	"strings"
)

// IMessageAccount is one Mac's Messages app, reached through the imsg program.
type IMessageAccount struct {
	_ struct{} `foreign:"actions blockStreaming blockStreamingCoalesce capabilities catchup chunkMode coalesceSameSenderDms configWrites contextVisibility dmHistoryLimit dms healthMonitor historyLimit markdown probeTimeoutMs reactionNotifications remoteAttachmentRoots responsePrefix sendReadReceipts"`

	ChatAccount
	CLIPath string `json:"cliPath" is:"path"`
	// DBPath is left as written, since it may be on another machine.
	DBPath string `json:"dbPath" is:"path"`
	// RemoteHost says that CLIPath runs imsg elsewhere, where files cannot be reached.
	RemoteHost         string   `json:"remoteHost"`
	Service            string   `json:"service" oneof:"imessage sms auto"`
	Region             string   `json:"region"`
	IncludeAttachments bool     `json:"includeAttachments"`
	AttachmentRoots    []string `json:"attachmentRoots"`
}

func (a *IMessageAccount) settle(c *Config, id string, own *node) bool {
	a.CLIPath = c.program(cmp.Or(strings.TrimSpace(a.CLIPath), "imsg"))
	a.MediaMaxMb = cmp.Or(a.MediaMaxMb, 16)
	for i, root := range a.AttachmentRoots {
		a.AttachmentRoots[i] = c.Paths.Expand(root)
	}
	a.AttachmentRoots = append(a.AttachmentRoots, "/Users/*/Library/Messages/Attachments")
	return own != nil && isAccount(id, own)
}
