package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestSetupDownloadsAModelWithABar(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t, mockmodel.Say("OK"))
	term := onTerminal(t, s.command("setup", "--ollama", s.Model.URL))
	term.expect("2  Download a model")
	term.press("2\n")
	term.expect("[qwen3:8b]: ")
	term.press(mockmodel.Model + "\n")
	term.expect("\rpulling 0a1b2c [" + strings.Repeat("=", 20) + strings.Repeat(" ", 20) + "]  50% of 4 MB\r")
	term.expectExit(0)
	wantEqual(t, "the default", s.mustRun("config", "get", "default-model"), "ollama/mock-model\n")
}

func TestSetupHidesAKeyAndDropsItWhenStopped(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		s := newEmptySandbox(t)
		term := onTerminal(t, s.command("setup"))
		term.expect("name: ")
		term.press("2\n\n" + s.Model.URL + "/v1\n")
		term.expect("(Enter for none): ")
		eventually(t, "the echo to go off", func() bool { return !term.echoes() })
		term.press("typed-secret\n")
		term.expect("1  openai/mock-model")
		must(t, term.cmd.Process.Signal(signal))
		left := term.expectExit(130)
		for _, name := range []string{"config.json", "credentials.json"} {
			data, err := os.ReadFile(filepath.Join(s.Home, name))
			must(t, err)
			left += string(data)
		}
		if strings.Contains(left, "typed-secret") || strings.Contains(left, `"openai"`) {
			t.Errorf("after %v, the key or its backend is left in:\n%s", signal, left)
		}
	}
}

func (term *terminal) echoes() bool {
	state, err := unix.IoctlGetTermios(int(term.keys.Fd()), unix.TCGETS)
	must(term.t, err)
	return state.Lflag&unix.ECHO != 0
}
