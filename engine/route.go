package engine

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/internal/plainjson"
	"github.com/catena/catena/engine/llm"
)

func (s *step) route(input any) (result, error) {
	labels, fallback := s.task.Labels()
	if len(labels) == 0 {
		return result{}, errors.New(`a route needs labels: add branches with "operator": "equals"`)
	}
	text, err := inputText(input)
	if err != nil {
		return result{}, err
	}
	if history, ok := input.(*History); ok {
		text = history.transcript()
	}
	request, list := s.request, strings.Join(labels, ", ")
	request.System = strings.TrimSpace(request.System + "\n\nAnswer with exactly one of these labels and nothing else: " + list)
	request.OutputSchema, _ = plainjson.Marshal(labelSchema{"string", labels}) // strings always encode
	req, reply, err := s.askModel(request, text)
	if err != nil {
		return result{}, err
	}
	read := func(reply llm.Reply) (result, error) {
		label, err := s.labelIn(reply, labels)
		return result{input, []string{label}}, err
	}
	res, err := s.readReply(req, reply, reading{read, "is no label", "one label (" + list + ")", maxReasks})
	if _, unclear := errors.AsType[unreadable](err); unclear && fallback != nil {
		notice := fmt.Sprintf("The task %q takes its default branch: %s", s.task.ID, err)
		return result{input, []string{}}, s.host.Emit(Noticed{Place{s.at.Part("default")}, notice})
	}
	return res, err
}

type labelSchema struct {
	Type string   `json:"type"`
	Enum []string `json:"enum"`
}

func (s *step) labelIn(reply llm.Reply, labels []string) (string, error) {
	text := strings.TrimSpace(reply.Message.Content)
	switch {
	case s.repliedInFormat1():
		return format1Label(labels, text), nil
	case reply.Stop != "":
		return "", errCut
	}
	if label, ok := readLabel(labels, text); ok {
		return label, nil
	}
	return "", errors.New("it is not just one of the labels")
}

var labelHeading = regexp.MustCompile(`(?i)^(the )?(final )?(label|answer|category|class|classification|route)( is:?|[*_]*:)`)

// readLabel takes a label that stands alone, whatever dresses it. A label within
// a sentence is not read, since any other word may deny it.
func readLabel(labels []string, reply string) (label string, ok bool) {
	const dress = " \t\r\n*_`\"'“”‘’[]()"
	undress := func(text string) string { return strings.TrimRight(strings.TrimLeft(text, dress), dress+".!。") }
	forms := []string{reply}
	if blocks := fencedBlocks(reply); len(blocks) == 1 && strings.HasPrefix(reply, "```") && strings.HasSuffix(reply, "```") {
		reply = blocks[0]
	}
	if value, err := chains.DecodeJSON([]byte(reply)); err == nil {
		if object, isObject := value.(map[string]any); isObject && len(object) == 1 {
			value = slices.Collect(maps.Values(object))[0]
			// {"unsafe": "no"} and {"safe": false} do not name a label.
			if !labelHeading.MatchString(slices.Collect(maps.Keys(object))[0] + ":") {
				return "", false
			}
		}
		reply = chains.Text(value)
	}
	bare := undress(reply)
	forms = append(forms, reply, strings.TrimSuffix(reply, "."), bare, undress(labelHeading.ReplaceAllString(bare, "")))
	for _, form := range forms {
		if slices.Contains(labels, form) {
			return form, true
		}
		alike := slices.DeleteFunc(slices.Clone(labels), func(label string) bool { return !strings.EqualFold(strings.TrimSpace(label), form) })
		if len(alike) > 0 {
			return alike[0], len(alike) == 1
		}
	}
	return "", false
}
