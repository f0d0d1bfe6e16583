package dialog

import (
	"strings"
	"unicode/utf8"

	"github.com/catena/catena/engine"
)

// A Choice is a button or a key, and the answer that it gives.
type Choice struct {
	Kind   Kind
	Label  string
	Answer engine.Answer
}

// A Kind tells the choices apart. A dialog has at most one of each, in this order.
type Kind string

// The kinds of choice. Their values are the ids of an editor's buttons.
const (
	Allow        Kind = "allow_once"
	AllowAlways  Kind = "allow_always"
	AllowEdits   Kind = "allow_edits"
	Reject       Kind = "reject_once"
	RejectAlways Kind = "reject_always"
)

// maxCovered is the most characters of what a rule covers that fit a button.
const maxCovered = 48

func (d *Dialog) offer(q engine.Question) {
	add := func(kind Kind, label string, answer engine.Answer) {
		answer.By = engine.ByPerson
		d.Choices = append(d.Choices, Choice{kind, label, answer})
	}
	if q.Kind == engine.UnknownOutcome {
		add(Allow, "Run it again", engine.Answer{Approved: true})
		add(Reject, "Skip it", engine.Answer{})
		return
	}
	allowed, rejected := d.covered(q.Verdict)
	add(Allow, "Allow", engine.Answer{Approved: true})
	if allowed != "" {
		add(AllowAlways, "Always allow "+allowed, engine.Answer{Approved: true, Always: true})
	}
	if q.Verdict.Edits {
		add(AllowEdits, "Allow all edits in the project, this session", engine.Answer{Approved: true, Edits: true})
	}
	add(Reject, "Reject", engine.Answer{})
	if rejected != "" {
		add(RejectAlways, "Always reject "+rejected, engine.Answer{Always: true})
	}
}

// covered words what "always" would save, for the two labels. A label is never
// cut, since its end may matter most: what does not fit it goes into a note.
func (d *Dialog) covered(v *engine.Verdict) (allowed, rejected string) {
	var each []string
	for _, rule := range v.Always {
		each = append(each, rule.Covers())
	}
	all := strings.Join(each, " and ")
	fits := utf8.RuneCountInString(all) <= maxCovered && !strings.Contains(all, "\n")
	switch isWholeCommand := all == "`"+d.Command+"`"; {
	case isWholeCommand && fits:
		return all, "this command"
	case isWholeCommand:
		return "this exact command", "this command"
	case fits:
		return all, all
	}
	d.note(`"Always" covers ` + all + ".")
	return "what is named above", "what is named above"
}
