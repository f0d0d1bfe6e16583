package session

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/archive"
	"github.com/catena/catena/engine/internal/planfile"
)

// The answers to a plan.
const (
	ImplementPlan  = "Implement plan"
	ImplementFresh = "Clear context and implement plan"
	DiscussPlan    = "Discuss further"
)

// What a session stores among its choices, beside the selectors.
const (
	approvedPlanKey = "approved-plan"
	workDirKey      = "dir"
)

// planFile is the session's own file in home. It is named once there is a title to name it by.
func (s *Session) planFile() string { return s.home.archive.PlanFile(s.Info(), s.chosen()) }

// How the notes about plan mode start. Stored prompts are searched for them, so never change one.
const (
	planOnNote  = "Plan mode is on."
	planOffNote = "Plan mode is off."
)

func isModeNote(part engine.Part) bool {
	return strings.HasPrefix(part.Note, planOnNote) || strings.HasPrefix(part.Note, planOffNote)
}

// modeNote tells the model about plan mode in the prompt, which leaves the start of its context as it was.
func (s *Session) modeNote(opts Options) (note string, err error) {
	switch {
	case opts.Plan:
		file := s.planFile()
		if s.chosen()[archive.PlanFileKey] == "" {
			err = s.choose(map[string]string{archive.PlanFileKey: filepath.Base(file)})
		}
		return planOnNote + " Change nothing in the project: only read, search and run read-only commands. " +
			"Write the whole plan, in Markdown, with write_file to " + file + " and then end your turn. The user will be asked to approve it.", err
	case s.wasToldToPlan():
		return planOffNote + " You may change files and run commands.", nil
	}
	return "", nil
}

// wasToldToPlan reads the conversation, since a rewind or a fork may have left out the note that ended plan mode.
func (s *Session) wasToldToPlan() bool {
	for _, note := range slices.Backward(s.state.Notes()) {
		if isModeNote(engine.Part{Note: note}) {
			return strings.HasPrefix(note, planOnNote)
		}
	}
	return false
}

// offerPlan ends a turn in plan mode by putting the plan, if there is a new one, to the person.
func (s *Session) offerPlan(host engine.Host) (choice string, err error) {
	text, err := planfile.Read(s.planFile())
	if err != nil || strings.TrimSpace(text) == "" || planfile.Digest(text) == s.chosen()[approvedPlanKey] {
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
	text, err := planfile.Read(s.planFile())
	if err != nil {
		return notStarted(err)
	}
	if err := s.choose(map[string]string{SelectMode: BuildMode, approvedPlanKey: planfile.Digest(text)}); err != nil {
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
