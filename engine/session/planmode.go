package session

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/effects"
)

// The answers to a plan.
const (
	ImplementPlan  = "Implement plan"
	ImplementFresh = "Clear context and implement plan"
	DiscussPlan    = "Discuss further"
)

// What a session stores among its choices, beside the selectors.
const (
	planFileKey     = "plan-file"
	approvedPlanKey = "approved-plan"
	toldPlanKey     = "told-plan" // the model was last told that it is planning
	workDirKey      = "dir"
)

const maxPlanBytes = 256 << 10

// planFile is the session's own file in home. It is named once there is a title to name it by.
func (s *Session) planFile() string { return s.home.planFile(s.Info(), s.chosen()) }

func (h *Home) planFile(session Info, choices map[string]string) string {
	name := choices[planFileKey]
	if name == "" {
		words := strings.FieldsFunc(strings.ToLower(session.Title), func(r rune) bool {
			return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)
		})
		name = strings.TrimPrefix(fmt.Sprintf("%.40s-%.6s.md", strings.Join(words[:min(len(words), 5)], "-"), session.ID), "-")
	}
	return filepath.Join(effects.Canonical(h.config.Dir), "plans", name)
}

// modeNote tells the model about plan mode in the prompt, which leaves the start of its context as it was.
func (s *Session) modeNote(opts Options) (note string, err error) {
	wasPlanning := s.chosen()[toldPlanKey] != ""
	switch {
	case opts.Plan:
		file := s.planFile()
		if !wasPlanning {
			err = s.choose(map[string]string{planFileKey: filepath.Base(file), toldPlanKey: "yes"})
		}
		return "Plan mode is on. Change nothing in the project: only read, search and run read-only commands. " +
			"Write the whole plan, in Markdown, with write_file to " + file + " and then end your turn. The user will be asked to approve it.", err
	case wasPlanning:
		return "Plan mode is off. You may change files and run commands.", s.choose(map[string]string{toldPlanKey: ""})
	}
	return "", nil
}

func digest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// readPlan gives the whole plan, or "" if there is none yet.
func (s *Session) readPlan() (string, error) {
	path := s.planFile()
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("the plan %s is not read, since it is a link or no regular file; remove it", path)
	case info.Size() > maxPlanBytes:
		return "", fmt.Errorf("the plan %s is over %d KiB; shorten it", path, maxPlanBytes>>10)
	}
	text, err := effects.ReadText(path, maxPlanBytes)
	if err != nil {
		return "", fmt.Errorf("the plan %s is not read: %w", path, err)
	}
	return text, nil
}

// offerPlan ends a turn in plan mode by putting the plan, if there is a new one, to the person.
func (s *Session) offerPlan(host engine.Host) (choice string, err error) {
	text, err := s.readPlan()
	if err != nil || strings.TrimSpace(text) == "" || digest(text) == s.chosen()[approvedPlanKey] {
		return "", err
	}
	answer, err := host.Ask(":plan", engine.Question{
		Kind: engine.Inquiry, Text: "Go ahead with this plan?", Plan: text,
		Choices: []string{ImplementPlan, ImplementFresh, DiscussPlan},
	})
	if err != nil || !answer.Approved {
		return "", err
	}
	err = json.Unmarshal(answer.Value, &choice)
	return choice, err
}

// implement switches to build and starts the work, if that is what the person chose.
func (s *Session) implement(ctx context.Context, planned Result, base Options) (Result, error) {
	if planned.planChoice != ImplementPlan && planned.planChoice != ImplementFresh {
		return planned, nil
	}
	// The file is read again, since the person may have edited it while deciding.
	text, err := s.readPlan()
	if err != nil {
		return notStarted(err)
	}
	if err := s.choose(map[string]string{SelectMode: BuildMode, approvedPlanKey: digest(text)}); err != nil {
		return notStarted(err)
	}
	s.changed()
	if planned.planChoice == ImplementFresh {
		if err := s.note(engine.Cleared{}); err != nil {
			return notStarted(err)
		}
	}
	if s.resumes == "" { // a session opened for a run has only that run's options
		base = s.current()
	}
	return s.start(ctx, s.withMode(base), nil, engine.RunStarted{
		Typed: planned.planChoice, Prompt: engine.Prompt{{Text: "The plan is approved. Implement it now.\n\n" + text}},
	})
}
