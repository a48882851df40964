package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.mau.fi/whatsmeow"
	"go.mau.fi/whatsmeow/proto/waE2E"
	"go.mau.fi/whatsmeow/types"
	"go.mau.fi/whatsmeow/types/events"
	"google.golang.org/protobuf/proto"
)

// incoming is a message as the gateway takes it.
type incoming struct {
	ID        string `json:"id"`
	MessageID string `json:"messageId"`
	To        string `json:"to"`
	Sender    struct {
		ID   string `json:"id"`
		Name string `json:"name"`
	} `json:"sender"`
	Text        string       `json:"text"`
	Mentioned   bool         `json:"mentioned"`
	Quoted      string       `json:"quoted,omitempty"`
	Attachments []attachment `json:"attachments,omitempty"`
}

type attachment struct {
	// Ref is the message itself, so nothing is kept here until the file is asked for.
	Ref       []byte `json:"ref"`
	Name      string `json:"name"`
	MediaType string `json:"mediaType"`
	Size      uint64 `json:"size"`
}

// receive reports whether the message has been dealt with.
func (a *account) receive(event *events.Message) bool {
	listener := a.listener.Load()
	if listener == nil {
		a.passedOver.Store(true)
		return false
	}
	me := reader{settings: *listener.settings.Load(), number: a.client.Store.GetJID(), hidden: a.client.Store.GetLID()}
	me.numberOf = func(hidden types.JID) types.JID {
		number, _ := a.client.Store.GetAltJID(a.life, hidden) // Without it the hidden id serves.
		return number
	}
	message, ok := me.read(event)
	if ok && listener.call("receive", map[string]any{"messages": []incoming{message}}) != nil {
		a.passedOver.Store(true)
		return false
	}
	return true
}

// reader makes sense of messages for one account. WhatsApp names a person by
// number or by a hidden id, and allowlists hold numbers.
type reader struct {
	settings
	number, hidden types.JID
	numberOf       func(hidden types.JID) types.JID
}

func (r reader) isMe(jid types.JID) bool {
	return jid.User != "" && (jid.ToNonAD() == r.number.ToNonAD() || jid.ToNonAD() == r.hidden.ToNonAD())
}

// readsOwn reports whether what the owner writes to themselves is for the agent.
func (r reader) readsOwn() bool {
	if r.SelfChatMode != nil {
		return *r.SelfChatMode
	}
	return slices.Contains(r.AllowFrom, address(r.number))
}

func (r reader) person(jid, other types.JID) string {
	switch {
	case r.isMe(jid):
		return address(r.number)
	case jid.Server != types.HiddenUserServer:
		return address(jid)
	case other.Server == types.DefaultUserServer:
		return address(other)
	default:
		return address(cmp.Or(r.numberOf(jid), jid))
	}
}

func (r reader) read(event *events.Message) (m incoming, ok bool) {
	info := event.Info
	inGroup := info.Chat.Server == types.GroupServer
	direct := info.Chat.Server == types.DefaultUserServer || info.Chat.Server == types.HiddenUserServer
	// What the owner writes to other people is never for the agent.
	if !inGroup && !direct || event.IsEdit || info.IsFromMe && (!r.readsOwn() || !r.isMe(info.Chat)) {
		return m, false
	}
	m.Sender.ID, m.Sender.Name = r.person(info.Sender, info.SenderAlt), info.PushName
	if m.To = m.Sender.ID; inGroup {
		m.To = address(info.Chat)
	}
	// Senders choose their messages' ids.
	m.ID, m.MessageID = m.To+"/"+m.Sender.ID+"/"+info.ID, info.ID
	m.Text, m.Attachments = textOf(event.Message), attachmentsOf(event.Message)
	around := contextOf(event.Message)
	// Somebody else wrote what is forwarded, so it is no command and no mention.
	if around.GetIsForwarded() {
		m.Text, m.Quoted = "(forwarded)", m.Text
		return m, m.Quoted != "" || m.Attachments != nil
	}
	m.Quoted = textOf(around.GetQuotedMessage())
	for _, named := range append(slices.Clip(around.GetMentionedJID()), around.GetParticipant()) {
		if jid, err := types.ParseJID(named); err == nil && r.isMe(jid) {
			m.Mentioned, m.Text = true, strings.TrimSpace(strings.ReplaceAll(m.Text, "@"+jid.User, ""))
		}
	}
	return m, m.Text != "" || m.Attachments != nil
}

func contextOf(m *waE2E.Message) *waE2E.ContextInfo {
	if file := mediaOf(m); file != nil {
		return file.GetContextInfo()
	}
	return cmp.Or(m.GetExtendedTextMessage().GetContextInfo(), m.GetLocationMessage().GetContextInfo(), m.GetContactMessage().GetContextInfo())
}

func textOf(m *waE2E.Message) string {
	if place := m.GetLocationMessage(); place != nil {
		return strings.TrimSpace(fmt.Sprintf("%s geo:%f,%f", place.GetName(), place.GetDegreesLatitude(), place.GetDegreesLongitude()))
	}
	return cmp.Or(m.GetConversation(), m.GetExtendedTextMessage().GetText(), m.GetImageMessage().GetCaption(),
		m.GetVideoMessage().GetCaption(), m.GetDocumentMessage().GetCaption(), m.GetContactMessage().GetVcard())
}

type media interface {
	whatsmeow.DownloadableMessage
	GetMimetype() string
	GetFileLength() uint64
	GetContextInfo() *waE2E.ContextInfo
}

func mediaOf(m *waE2E.Message) media {
	switch {
	case m.GetImageMessage() != nil:
		return m.GetImageMessage()
	case m.GetDocumentMessage() != nil:
		return m.GetDocumentMessage()
	case m.GetAudioMessage() != nil:
		return m.GetAudioMessage()
	case m.GetVideoMessage() != nil:
		return m.GetVideoMessage()
	default:
		return nil
	}
}

func attachmentsOf(m *waE2E.Message) []attachment {
	file := mediaOf(m)
	if file == nil {
		return nil
	}
	ref, _ := proto.Marshal(m) // It has just been unmarshalled.
	mediaType, _, _ := strings.Cut(file.GetMimetype(), ";")
	name := cmp.Or(m.GetDocumentMessage().GetFileName(), strings.Replace(mediaType, "/", ".", 1))
	return []attachment{{Ref: ref, Name: name, MediaType: mediaType, Size: file.GetFileLength()}}
}

func (a *account) download(ctx context.Context, ref []byte, path string) error {
	var message waE2E.Message
	if err := proto.Unmarshal(ref, &message); err != nil || mediaOf(&message) == nil {
		return fail("invalid", "that is not an attachment")
	}
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(a.client.DownloadToFile(ctx, mediaOf(&message), out), out.Close())
}
