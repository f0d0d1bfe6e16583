//go:build unix

package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func guideFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", "..", "docs", "guides", path))
	must(t, err)
	return string(data)
}

// guideCommands gives a guide's blocks of shell commands.
func guideCommands(t *testing.T, page string) (blocks []string) {
	t.Helper()
	for _, rest := range strings.Split(guideFile(t, page), "```sh\n")[1:] {
		block, _, _ := strings.Cut(rest, "```")
		blocks = append(blocks, block)
	}
	return blocks
}

// runScript runs shell commands in the project, until one fails.
func (s *sandbox) runScript(script string, variables ...string) outcome {
	s.t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(s.t.Context(), "sh", "-e", "-c", script)
	cmd.Dir, cmd.Env = s.Project, slices.Concat(s.Env, variables)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		s.t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

const ticketCount = 2000

func ticketRow(n int) []string {
	return []string{fmt.Sprintf("%04d", n), fmt.Sprint("Shop ", n), fmt.Sprintf("Ticket %d says:\n\"it, too\"", n)}
}

func ticketLabel(n int) string { return []string{"bug", "billing", "feature", "other"}[n%4] }

// wantTickets checks each row of the output. errorOf gives a part of a row's error, or "" for a row that has a label.
func (s *sandbox) wantTickets(errorOf func(n int) string) {
	s.t.Helper()
	rows, err := csv.NewReader(strings.NewReader(s.read("labelled.csv"))).ReadAll()
	must(s.t, err)
	wantEqual(s.t, "the number of rows", len(rows), ticketCount+1)
	wantEqual(s.t, "the header", strings.Join(rows[0], ","), "id,customer,body,label,reason,error")
	for i, row := range rows[1:] {
		n := i + 1
		want := append(ticketRow(n), ticketLabel(n), fmt.Sprint("Reason ", n), "")
		if cause := errorOf(n); cause != "" {
			wantIn(s.t, row[5], cause)
			want = append(ticketRow(n), "", "", row[5])
		}
		if !slices.Equal(row, want) {
			s.t.Fatalf("row %d is %q, want %q", n, row, want)
		}
	}
}

func TestTheGuideToASpreadsheetOfTickets(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	rows := [][]string{{"id", "customer", "body"}}
	for n := 1; n <= ticketCount; n++ {
		rows = append(rows, ticketRow(n))
	}
	var sheet strings.Builder
	must(t, csv.NewWriter(&sheet).WriteAll(rows))
	s.write("tickets.csv", sheet.String())
	meanings := strings.TrimSpace(guideFile(t, "tickets/labels.txt"))
	s.write("labels.txt", meanings)

	const serverError, wrongLabel = "the server choked", "complaint"
	faults := map[int]string{17: serverError, 60: wrongLabel}
	faultOf := func(n int) string { return faults[n%100] }
	var mended atomic.Bool
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		var n int
		if _, err := fmt.Sscanf(r.Messages[1].Content, "Ticket %d", &n); err != nil {
			return mockmodel.Reply{Status: 400, Error: err.Error()}
		}
		switch {
		case mended.Load() || faultOf(n) == "":
			return mockmodel.Say(jsonOf(object{"label": ticketLabel(n), "reason": fmt.Sprint("Reason ", n)}))
		case faultOf(n) == serverError:
			return mockmodel.Reply{Status: 400, Error: serverError}
		}
		return mockmodel.Say(jsonOf(object{"label": wrongLabel, "reason": "None fits."}))
	})
	commands := guideCommands(t, "tickets.md")

	s.runScript(commands[0]).expect(t, 4, "40 of 2,000 items failed")
	s.wantTickets(faultOf)
	first := s.Model.Requests()
	wantIn(t, string(first[0].Body), `"enum":["bug","billing","feature","other"]`)
	for _, request := range first {
		shared := "Labels: bug, billing, feature, other\n" + meanings
		if !strings.Contains(request.Messages[0].Content, shared) || strings.Contains(string(request.Body), "Shop ") {
			t.Fatalf("a request is %s", request.Body)
		}
	}

	mended.Store(true)
	s.runScript(commands[1]).expect(t, 0)
	s.wantTickets(func(int) string { return "" })
	wantEqual(t, "the requests of the second try", len(s.Model.Requests())-len(first), 40)
}
