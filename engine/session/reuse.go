package session

import (
	"fmt"
	"slices"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/host"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/redact"
)

// Reuse says what a resumed run took from earlier work, and what it did afresh.
type Reuse struct {
	// From is the run that it was made from, if it draws on others.
	From          string
	Reused, Fresh Counts
}

// Counts are those of model replies, tool calls, and a person's answers to a chain's questions.
type Counts struct{ Replies, Calls, Answers int }

func (p *pass) reused() *Reuse {
	if p.reuse == nil {
		return nil
	}
	reuse := &Reuse{Reused: Counts(p.reuse.Reused), Fresh: Counts(p.reuse.Fresh)}
	if p.lineage != nil {
		reuse.From = p.lineage.Run
	}
	return reuse
}

// then adds a pass that followed at once, to which this one's fresh work was on record.
func (r *Reuse) then(next *Reuse) *Reuse {
	if r == nil || next == nil {
		return r
	}
	next.Reused.Replies, next.Fresh.Replies = next.Reused.Replies-r.Fresh.Replies, next.Fresh.Replies+r.Fresh.Replies
	next.Reused.Calls, next.Fresh.Calls = next.Reused.Calls-r.Fresh.Calls, next.Fresh.Calls+r.Fresh.Calls
	return next
}

// lineOf lists a run and all those that were made from it or from each other, newest first.
func (h *Home) lineOf(first, dir string) (line []journal.Run, _ error) {
	store, err := h.store()
	if err != nil {
		return nil, err
	}
	runs, err := store.Runs(dir, 0)
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		if run.ID == first {
			return append(line, run.Run), nil
		}
		if run.Conversation {
			continue
		}
		stored, err := readLaunch(store, run.Launch)
		if err != nil {
			return nil, err
		}
		if stored.Lineage != nil && stored.Lineage.First == first {
			line = append(line, run.Run)
		}
	}
	return line, nil
}

// othersInLine lists the other runs of a run's line. The first run has those that were made from it.
func (h *Home) othersInLine(run storedRun) ([]journal.Run, error) {
	first := run.row.ID
	if from := run.launch.Lineage; from != nil {
		first = from.First
	} else if run.launch.Features.Conversation {
		return nil, nil
	}
	line, err := h.lineOf(first, run.launch.Options.Dir)
	return slices.DeleteFunc(line, func(other journal.Run) bool { return other.ID == run.row.ID }), err
}

// stockFor gathers the work of the other runs in a run's line. It gives nil for a run that stands alone.
func (h *Home) stockFor(run storedRun, others []journal.Run, setup *effects.Setup, secrets *redact.Redactor) (*host.Stock, error) {
	from := run.launch.Lineage
	if from == nil && len(others) == 0 {
		return nil, nil
	}
	var sources []*host.Source
	for _, other := range others {
		source := host.NewSource(setup.Effects(effects.Wiring{}).OnlyReads)
		source.RetryFailed = from != nil && from.Failed
		if err := h.readSource(other.ID, source, setup.Graph, secrets); err != nil {
			return nil, fmt.Errorf("reuse the work of run %s: %w", other.ID, err)
		}
		sources = append(sources, source)
	}
	stock := host.NewStock(sources)
	stock.Incomplete = from != nil && !slices.ContainsFunc(others, func(other journal.Run) bool { return other.ID == from.Run })
	return stock, nil
}

func (h *Home) readSource(id string, source *host.Source, edited *chains.Graph, secrets *redact.Redactor) error {
	run, err := h.recall(id, source.Take)
	if err != nil {
		return err
	}
	graph, _, err := h.resources.StoredChain(run.launch.Bundle)
	if err != nil {
		return err
	}
	input := engine.Input{Features: run.launch.Features}
	if input.Vars, err = run.launch.Options.readVars(graph); err != nil {
		return err
	}
	if err := run.past.Restore(secrets); err != nil {
		return fmt.Errorf("%w. The run has read it, and does not store it: set it as it was", err)
	}
	if input.Value, err = run.input(); err != nil {
		return err
	}
	was, is := expressionsOf(graph), expressionsOf(edited)
	source.Mended = func(task string) bool { return !slices.Equal(was[task], is[task]) }
	return source.Replay(run.past, run.clock(), func(replay engine.Host) { _, _ = engine.Run(replay, graph, input) })
}

// expressionsOf gives, by their ids, what a chain's tasks compute their results and arguments with.
func expressionsOf(graph *chains.Graph) map[string][]string {
	byTask := map[string][]string{}
	for task := range chains.Walk(graph.Tasks...) {
		for _, expr := range []*chains.Expr{task.Expr, task.Tool.ArgsExpr, task.Over} {
			if expr != nil {
				byTask[task.ID] = append(byTask[task.ID], expr.String())
			}
		}
	}
	return byTask
}
