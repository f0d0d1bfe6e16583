package acp

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/tools"
)

// A card's text can only be replaced whole, so a running command shows its last lines, now and then.
const (
	tailBytes    = 8 << 10
	tailInterval = 200 * time.Millisecond
)

// commandOutput is how a card shows a running command: in the terminal of the
// editor that runs it, else in a display terminal, else as text.
type commandOutput struct {
	inEditor bool

	inDisplay bool
	displayed int // bytes
	// unfinished is the start of an escape sequence whose end has not come yet.
	unfinished string

	tail    []byte
	refresh *time.Timer
}

// attachTerminal shows the editor's own terminal in a card.
func (t *transcript) attachTerminal(cardID, terminalID string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if c := t.shownCard(cardID); c != nil {
		c.output.inEditor = true
		t.change(c.id, sdk.ToolCallStatusInProgress, withBody(sdk.ToolTerminalRef(terminalID)))
		// Zed heads a terminal with the words that started it, such as "bash -c", until a later title replaces them.
		t.change(c.id, sdk.ToolCallStatusInProgress, sdk.WithUpdateTitle(c.title()))
	}
}

func (t *transcript) callOutput(id, text string) {
	switch c := t.shownCard(id); {
	case c == nil || c.output.inEditor:
	case t.offers.displayTerminal && c.verdict.Action.Kind == tools.Execute:
		text, c.output.unfinished = cutUnfinishedEscape(c.output.unfinished + text)
		t.display(c, text)
	default:
		t.extendTail(c, text)
	}
}

func (t *transcript) display(c *card, text string) {
	if !c.output.inDisplay {
		c.output.inDisplay = true
		t.change(c.id, sdk.ToolCallStatusInProgress, withBody(sdk.ToolTerminalRef(c.id)))
	}
	if text != "" {
		c.output.displayed += len(text)
		t.writeDisplay(c, forTerminal(text))
	}
}

func (t *transcript) writeDisplay(c *card, data string) {
	t.change(c.id, sdk.ToolCallStatusInProgress, withMeta(zedMeta("terminal_output", zedTerminal{ID: c.id, Data: data})))
}

func (t *transcript) extendTail(c *card, text string) {
	out := &c.output
	out.tail = append(out.tail, text[max(0, len(text)-tailBytes):]...)
	out.tail = out.tail[max(0, len(out.tail)-tailBytes):]
	if out.refresh != nil {
		return
	}
	out.refresh = t.later(tailInterval, func() {
		if out.refresh = nil; t.cards[c.id] == c {
			text := strings.ToValidUTF8(string(out.tail), "")
			t.change(c.id, sdk.ToolCallStatusInProgress, withBody(textContent(fenced("", withoutColour(text)))))
		}
	})
}

func (t *transcript) commandEnded(c *card, result engine.CallResult) {
	end := readCommandEnd(result)
	status := sdk.ToolCallStatusCompleted
	if result.Outcome != engine.Done || end.code != 0 {
		status = sdk.ToolCallStatusFailed
	}
	switch {
	case !t.offers.displayTerminal:
		t.change(c.id, status, withBody(textContent(fenced("", withoutColour(end.text())))))
	case c.output.inEditor: // its terminal stays on the card
		t.change(c.id, status)
	case end.running:
		t.displayEnd(c, end)
		t.change(c.id, status)
	default:
		t.displayEnd(c, end)
		t.change(c.id, status, withMeta(zedMeta("terminal_exit", zedTerminal{ID: c.id, ExitCode: &end.code})))
	}
}

func (t *transcript) displayEnd(c *card, end commandEnd) {
	const clearScreen = "\x1b[H\x1b[2J\x1b[3J"
	switch {
	case c.output.displayed == 0:
		t.display(c, end.text())
	case c.output.displayed > maxCardText:
		// Live output stops at a limit, and the end of a long log is what matters.
		t.writeDisplay(c, clearScreen)
		t.display(c, end.text())
	case end.remark != "":
		t.display(c, "\n"+end.remark)
	}
}

// A commandEnd is a command's result as a person reads it.
type commandEnd struct {
	output, remark string
	code           int
	// running says that the call has ended, but its command goes on in the background.
	running bool
}

func (e commandEnd) text() string {
	return cmp.Or(joinLines(e.output, e.remark), "(no output)")
}

func readCommandEnd(result engine.CallResult) commandEnd {
	ran, isCommand := result.Command()
	if !isCommand {
		if result.Outcome == engine.Done {
			return commandEnd{output: tools.Truncate(result.Text, maxCardText)}
		}
		return commandEnd{remark: tools.Truncate(result.Text, maxCardText), code: 1}
	}
	end := commandEnd{output: tools.Truncate(joinLines(ran.Stdout, ran.Stderr), maxCardText), code: ran.ExitCode}
	switch {
	case ran.Running:
		end.remark, end.code, end.running = fmt.Sprintf("[running in the background as job %d]", ran.Job), 0, true
	case ran.ExitCode > 0:
		end.remark = fmt.Sprintf("[exit code %d]", ran.ExitCode)
	case ran.Error != "":
		end.remark, end.code = "["+ran.Error+"]", 1
	case ran.ExitCode < 0:
		end.remark, end.code = "[ended by "+cmp.Or(ran.Signal, "a signal")+"]", 1
	}
	return end
}

func joinLines(first, second string) string {
	if first == "" || second == "" || strings.HasSuffix(first, "\n") {
		return first + second
	}
	return first + "\n" + second
}
