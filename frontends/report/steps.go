package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/engine/trace"
)

// fewLanes is the most that are simply listed.
const fewLanes = 12

func (r *runPage) steps(steps []*trace.Step, noun string) {
	left := 0
	for _, step := range steps {
		if !r.shows(step.At) {
			left++
		}
	}
	if left > 0 {
		r.note(fmt.Sprintf("Left out of this page: %s of %s. All are in: catena runs show %s --json", number(left), count(len(steps), noun), r.trace.ID))
	}
	for _, step := range steps {
		if r.shows(step.At) {
			r.step(r.trace.Open(step))
		}
	}
}

// limitAt gives the most bytes that are shown of a step's input, output and error.
func (r *runPage) limitAt(at engine.Address) int {
	if at.Parent() != "" {
		return r.valueLimit()
	}
	return max(r.valueLimit(), min(longestValue, valueBytes/(4*len(r.trace.Steps))))
}

func (r *runPage) step(step *trace.Step) {
	open := openIf(step.At.Parent() == "" && r.tally.troubled[step.At])
	limit := r.limitAt(step.At)
	r.printf("\n"+`<details class="step %s"%s>`, outcomeOf(step), open)
	r.summary(step)
	// The anchor is inside, because a browser opens what hides a link's target.
	r.printf(`<div class="inside" id="s%d">`, r.anchors[step.At])
	r.error(step.Error, limit)
	if isFork(step) {
		r.lanes(step.Steps)
	}
	r.printf(`<div class="values">`)
	r.value("Input", step.Input, limit)
	r.value("Output", step.Output, limit)
	r.printf("</div>")
	r.requests.add(step, r.valueLimit())
	r.effects(step)
	if !isFork(step) {
		r.steps(step.Steps, "step")
	}
	r.printf("</div></details>")
}

func (r *runPage) summary(step *trace.Step) {
	about := string(step.Handler)
	switch {
	case isLane(step):
		about = step.Label
	case isFork(step):
		about += ", " + count(len(step.Steps), "lane")
	}
	if step.Next != "" {
		about += " → " + step.Next
	}
	r.printf(`<summary><b>%s</b><span class="about">%s</span>`, line(string(step.At)), line(about))
	if step.Outcome != engine.Done {
		r.printf(`<span class="pill %s">%[1]s</span>`, outcomeOf(step))
	}
	r.printf(`<span class="tokens">%s</span><span class="time">%s</span></summary>`, tokens(step.Usage), duration(r.clock.took(step)))
}

func tokens(usage llm.Usage) string {
	if usage == (llm.Usage{}) {
		return ""
	}
	counts := number(usage.Input) + " in, " + number(usage.Output) + " out, "
	if !usage.USD.Known {
		return counts + "cost unknown"
	}
	return counts + usage.USD.String()
}

// lanes puts those that went wrong first, and folds the others away.
func (r *runPage) lanes(lanes []*trace.Step) {
	if len(lanes) <= fewLanes {
		r.steps(lanes, "lane")
		return
	}
	var troubled, others []*trace.Step
	for _, lane := range lanes {
		if r.tally.troubled[lane.At] {
			troubled = append(troubled, lane)
		} else {
			others = append(others, lane)
		}
	}
	if !slices.ContainsFunc(lanes, func(lane *trace.Step) bool { return !r.shows(lane.At) }) {
		r.printf(`<div class="cells">`)
		for _, lane := range lanes {
			r.printf(`<a class="%s" href="#s%d" title="%s"></a>`, outcomeOf(lane), r.anchors[lane.At], r.describe(lane))
		}
		r.printf("</div>")
	}
	r.steps(troubled, "failed or unfinished lane")
	if len(others) > 0 {
		r.printf(`<details class="step"><summary><span class="about">%s with no failure</span></summary><div class="inside">`, count(len(others), "lane"))
		r.steps(others, "lane")
		r.printf("</div></details>")
	}
}

func (r *runPage) describe(step *trace.Step) string {
	return fmt.Sprintf("%s: %s, %s", line(strings.TrimSpace(string(step.At)+" "+step.Label)), outcomeOf(step), duration(r.clock.took(step)))
}

func (r *runPage) effects(step *trace.Step) {
	for _, effect := range step.Effects[:min(len(step.Effects), maxEffects)] {
		r.printf(`<div class="effect">`)
		switch {
		case effect.Verdict != nil:
			r.call(effect)
		case effect.Question != nil:
			r.question(effect)
		case effect.Reply != nil:
			r.reply(effect.Reply, step.Output)
		case effect.Error != "":
			r.printf(`<h3>Model request <span class="pill failed">failed</span></h3>`)
			if !strings.Contains(step.Error, effect.Error) {
				r.error(effect.Error, r.valueLimit())
			}
		}
		r.answer(effect)
		r.printf("</div>")
	}
	if left := len(step.Effects) - maxEffects; left > 0 {
		r.note("Left out of this page: " + count(left, "more call") + ".")
	}
}

func (r *runPage) reply(reply *llm.Reply, output any) {
	r.printf(`<h3>Model <code>%s</code> <span class="note">%s</span> <span class="pill">%s</span></h3>`, line(reply.Model), tokens(reply.Usage), line(string(reply.Stop)))
	message := reply.Message
	if message == nil {
		return
	}
	r.printf(`<div class="values">`)
	r.value("Thinking", message.Thinking, r.valueLimit())
	if !isText(output, message.Content) {
		r.value("Reply", message.Content, r.valueLimit())
	}
	var calls []string
	for _, call := range message.CallTools {
		calls = append(calls, call.Function.Name+" "+call.Function.Arguments)
	}
	r.value("Asks for", strings.Join(calls, "\n"), r.valueLimit())
	r.printf("</div>")
}

func (r *runPage) call(effect *trace.Effect) {
	verdict := effect.Verdict
	r.printf(`<h3>Tool <code>%s</code>`, line(cmp.Or(verdict.Action.Title, verdict.Call.Name())))
	if effect.Result != nil {
		r.printf(` <span class="pill %s">%[1]s</span>`, effect.Result.Outcome)
	}
	r.printf("</h3>")
	if decision := verdict.Decision; verdict.Invalid != "" {
		r.printf("<p>Cannot run: %s</p>", clip(verdict.Invalid, r.valueLimit()))
	} else {
		r.printf(`<p>Policy: <b class="%s">%[1]s</b>`, decision.Action)
		if decision.Rule.Line > 0 {
			r.printf(" by <code>%s</code>", line(decision.Rule.String()))
		}
		r.printf(` <span class="note">%s</span></p>`, clip(decision.Reason, r.valueLimit()))
	}
	r.printf(`<div class="values">`)
	r.value("Arguments", verdict.Call.Args, r.valueLimit())
	if effect.Result != nil {
		r.result(effect.Result.Result)
	}
	r.printf("</div>")
}

// result shows a command's streams as they were printed, and any other result as it is.
func (r *runPage) result(result tools.Result) {
	command, isCommand := result.Command()
	if !isCommand {
		r.value("Result", result.Text, r.valueLimit())
		return
	}
	r.value("Printed", command.Stdout, r.valueLimit())
	r.value("Printed to stderr", command.Stderr, r.valueLimit())
	ended := fmt.Sprintf("exit code %d", command.ExitCode)
	if command.Running {
		ended = fmt.Sprintf("running as job %d", command.Job)
	}
	r.value("Status", strings.Join(strings.Fields(ended+" "+command.Signal+" "+command.Error), " "), r.valueLimit())
}

func (r *runPage) question(effect *trace.Effect) {
	r.printf(`<h3>Question <span class="note">%s</span></h3>`, line(strings.Join(effect.Question.Choices, " / ")))
	r.value("Asked", effect.Question.Text, r.valueLimit())
	if effect.Answer == nil {
		r.note("No answer.")
	}
}

func (r *runPage) answer(effect *trace.Effect) {
	answer := effect.Answer
	if answer == nil {
		return
	}
	said := "refused"
	switch {
	case answer.By == engine.ByNobody:
		said = "none"
	case answer.Approved && len(answer.Value) > 0:
		said = chains.Text(shallowPlain(answer.Value))
	case answer.Approved:
		said = "approved"
	}
	if answer.Always {
		said += ", always"
	}
	r.printf(`<p>Answer (%s): <b>%s</b> <span class="note">%s</span></p>`, line(string(answer.By)), clip(said, r.valueLimit()), line(answer.Reason))
}
