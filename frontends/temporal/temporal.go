// Package temporal runs chains on a cluster. A run is a Temporal workflow in
// which the usual interpreter runs on a Host of this package: effects are
// activities, lanes are coroutines and answers are updates. The items of a large
// map run as child workflows, a page each.
//
// Running workflows are replayed by newer workers. So the names below, the JSON
// of what workflows and activities take and give, and the order in which a
// workflow issues commands are a stored format.
package temporal

import (
	"fmt"
	"strings"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/worker"
)

const formatVersion = 2

const (
	runWorkflow    = "catena.run"
	pageWorkflow   = "catena.page"
	parcelWorkflow = "catena.parcel"

	featuresActivity = "catena.features"
	settingActivity  = "catena.setting"
	loadActivity     = "catena.load"
	generateActivity = "catena.generate"
	decideActivity   = "catena.decide"
	callActivity     = "catena.call"
	watchActivity    = "catena.watch"
	isOpenActivity   = "catena.is_open"

	statusQuery    = "status"
	questionsQuery = "questions"
	refusalQuery   = "refusal"
	answerUpdate   = "answer"

	aboutMemo   = "about"
	waitingMemo = "waiting"
)

// Model and tool calls have queues of their own, so that each has its own limits.
func modelQueue(queue string) string { return queue + "-models" }
func toolQueue(queue string) string  { return queue + "-tools" }

// A run's id is that of its workflow, and starts the ids of its pages, parcels and questions.
func pageID(run string, batch, page int) string { return fmt.Sprintf("%s.%d.%d", run, batch, page) }
func parcelID(run, digest string, n int) string { return fmt.Sprintf("%s.%s.%d", run, digest, n) }
func questionID(workflow string, n int) string  { return fmt.Sprintf("%s-%d", workflow, n) }

func askerOf(question string) string {
	workflow, _, _ := strings.Cut(question, "-")
	return workflow
}

func runOf(id string) string {
	run, _, _ := strings.Cut(askerOf(id), ".")
	return run
}

// A job is what a run and its pages share.
type job struct {
	Version int                `json:"version"`
	Run     string             `json:"run"`
	Bundle  chains.Bundle      `json:"bundle"`
	Model   worker.ModelChoice `json:"model,omitzero"`
	// Started carries the submitter's time zone, which is the run's.
	Started  time.Time     `json:"started"`
	InFlight int           `json:"in_flight"`
	Timeout  time.Duration `json:"timeout_ns,omitempty"`
	// Secrets are those of the submitter's environment that the chain, its variables or its input hold.
	Secrets []redact.Secret     `json:"secrets,omitempty"`
	Origin  session.InputOrigin `json:"origin,omitzero"`
	Limits  limits              `json:"limits,omitzero"`
	// TellsPaid is false in a run whose history may end with no [paidMemo].
	TellsPaid bool `json:"tells_paid,omitempty"`
	// First is set in a second try.
	First firstTry `json:"first,omitzero"`
}

func compile(bundle chains.Bundle) (*chains.Graph, error) {
	graph, findings := chains.Compile(bundle.Chain, bundle.Options())
	return graph, findings.Err()
}

// taskTimeout leaves a worker the time to fetch and read what a workflow carries.
// It is otherwise short, since a workflow waits that long for a worker that has died.
func taskTimeout(carriedBytes int) time.Duration {
	const longest = 2 * time.Minute // that a server accepts
	return min(10*time.Second+time.Duration(carriedBytes>>20)*time.Second, longest)
}
