package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/sys/smallfile"
)

const (
	stdinName = "-"
	bom       = "\ufeff"
)

// messageSource is where a command's message comes from: -m, a file or standard input.
type messageSource struct{ text, file string }

func (m *messageSource) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&m.text, "message", "m", "", "The message `TEXT`, or - to read standard input")
	cmd.Flags().StringVar(&m.file, "message-file", "", "Read the message from a UTF-8 `FILE` of up to 4 MiB")
	usage.OfferFiles(cmd, "message-file")
}

// check settles the source. A lone "-" among args stands for standard input.
func (m *messageSource) check(cmd *cobra.Command, args []string) error {
	if err := usage.AtMostOne(cmd.Flags(), "message", "message-file"); err != nil {
		return err
	}
	if len(args) > 0 && args[0] == stdinName && m.text == "" && m.file == "" {
		m.text, args = stdinName, args[1:]
	}
	if m.text == stdinName {
		m.text, m.file = "", stdinName
	}
	switch {
	case len(args) > 0:
		return usage.Errorf("Unexpected argument %q. Give one message, in quotes: -m \"TEXT\"", args[0])
	case m.file == "" && strings.TrimSpace(m.text) == "":
		return usage.Errorf("Missing message. Use -m \"TEXT\", --message-file FILE, or -m - for standard input.")
	}
	return nil
}

func (m *messageSource) read(e *env) (string, error) {
	if m.file == "" {
		return m.text, nil
	}
	return e.readMessage("message-file", m.file)
}

var errTooLong, errNotText = errors.New("too long"), errors.New("not UTF-8")

// readText returns up to limit bytes of UTF-8, less a byte order mark, from a file or,
// for "-", from standard input.
func (e *env) readText(name string, limit int) (string, error) {
	source := e.Stdin
	if name != stdinName {
		file, err := os.Open(name)
		if err != nil {
			return "", err
		}
		defer file.Close()
		source = file
	}
	data, err := io.ReadAll(io.LimitReader(source, int64(limit+len(bom)+1)))
	switch text := strings.TrimPrefix(string(data), bom); {
	case err != nil:
		return "", err
	case len(text) > limit:
		return "", errTooLong
	case !utf8.ValidString(text):
		return "", errNotText
	default:
		return text, nil
	}
}

// readMessage is readText for the message in the file that a flag names.
func (e *env) readMessage(flag, file string) (string, error) {
	text, err := e.readText(file, protocol.MaxMessage)
	switch name := inputName(file); {
	case errors.Is(err, errTooLong):
		return "", usage.Errorf("The message in %s is over the limit of %d MiB. Send a part of it.", name, protocol.MaxMessage>>20)
	case errors.Is(err, errNotText):
		return "", usage.Errorf("The message in %s is not UTF-8 text. Save it as UTF-8.", name)
	case err != nil:
		return "", usage.Invalid(flag, err)
	case strings.TrimSpace(text) == "":
		return "", usage.Errorf("Missing message: %s is empty.", name)
	}
	return text, nil
}

// readFile is readText for any other file.
func (e *env) readFile(name string, limit int) (string, error) {
	text, err := e.readText(name, limit)
	switch {
	case errors.Is(err, errTooLong):
		return "", smallfile.TooLarge(inputName(name), int64(limit))
	case errors.Is(err, errNotText):
		return "", fmt.Errorf("%s is not UTF-8 text: save it as UTF-8", inputName(name))
	}
	return text, err
}

// inputName is a file's name for an error.
func inputName(name string) string {
	if name == stdinName {
		return "standard input"
	}
	return name
}
