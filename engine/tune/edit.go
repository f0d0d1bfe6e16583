package tune

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/schemas"
)

// A document is a chain's text, to be edited with its comments and layout kept.
type document struct {
	root    hujson.Value
	hasCRLF bool
	// tasks are the objects of the tasks that are written in this file.
	tasks map[*chains.Task]*hujson.Object
}

// parseDocument takes the graph's text, or one with the same tasks.
func parseDocument(text string, graph *chains.Graph) (*document, error) {
	data, err := schemas.DecodeText([]byte(text))
	if err != nil {
		return nil, err
	}
	d := &document{hasCRLF: bytes.Contains(data, []byte("\r\n")), tasks: map[*chains.Task]*hujson.Object{}}
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	if !bytes.HasSuffix(data, []byte("\n")) {
		data = append(data, '\n') // a comment on the last line needs it
	}
	if d.root, err = hujson.Parse(data); err != nil {
		return nil, err
	}
	d.pair(graph.Tasks, valueOf(d.root.Value, "tasks"))
	return d, nil
}

func (d *document) pair(tasks []*chains.Task, written hujson.ValueTrimmed) {
	list, inPlace := written.(*hujson.Array)
	if !inPlace {
		return
	}
	for i, task := range tasks {
		object, _ := list.Elements[i].Value.(*hujson.Object)
		d.tasks[task] = object
		run := valueOf(object, "run")
		if task.Body != nil {
			d.pair(task.Body.Tasks, run)
		}
		for _, lane := range task.Lanes {
			d.pair(lane.Body.Tasks, valueOf(run, lane.Name))
		}
	}
}

func (d *document) String() string {
	if d.hasCRLF {
		return strings.ReplaceAll(d.root.String(), "\n", "\r\n")
	}
	return d.root.String()
}

// indexOf finds a key. Chains in Contenox's dialect may spell one in another case.
func indexOf(object *hujson.Object, key string) int {
	find := func(same func(a, b string) bool) int {
		return slices.IndexFunc(object.Members, func(m hujson.ObjectMember) bool {
			name, _ := m.Name.Value.(hujson.Literal)
			return same(name.String(), key)
		})
	}
	if at := find(func(a, b string) bool { return a == b }); at >= 0 {
		return at
	}
	return find(strings.EqualFold)
}

func valueOf(holder hujson.ValueTrimmed, key string) hujson.ValueTrimmed {
	object, isObject := holder.(*hujson.Object)
	if !isObject || indexOf(object, key) < 0 {
		return nil
	}
	return object.Members[indexOf(object, key)].Value.Value
}

// set replaces a key's value, or adds the key at the end, on a line of its own if others have theirs.
func set(object *hujson.Object, key string, value hujson.ValueTrimmed) {
	if at := indexOf(object, key); at >= 0 {
		object.Members[at].Value.Value = value
		return
	}
	added := hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: hujson.Extra(" "), Value: hujson.String(key)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value},
	}
	if len(object.Members) == 0 && len(object.AfterExtra) == 0 {
		object.AfterExtra = hujson.Extra(" ")
	}
	if lineBreak := lineBreakIn(object); lineBreak != "" {
		// A comment at the end stays with the key that it followed.
		comment := bytes.TrimRight(object.AfterExtra, " \t\n")
		added.Name.BeforeExtra = slices.Concat(comment, []byte(lineBreak))
		object.AfterExtra = object.AfterExtra[len(comment):]
	}
	if last := len(object.Members) - 1; last >= 0 && object.Members[last].Value.AfterExtra != nil {
		added.Value.AfterExtra = hujson.Extra{} // this is how hujson marks a trailing comma
	}
	object.Members = append(object.Members, added)
}

// lineBreakIn gives the line break and the indentation before an object's keys, or "" if they are on one line.
func lineBreakIn(object *hujson.Object) string {
	for _, member := range slices.Backward(object.Members) {
		if at := bytes.LastIndexByte(member.Name.BeforeExtra, '\n'); at >= 0 {
			line := member.Name.BeforeExtra[at:]
			return string(line[:len(line)-len(bytes.TrimLeft(line, "\n \t"))])
		}
	}
	return ""
}

// remove deletes a key, and keeps the comments before it.
func remove(object *hujson.Object, key string) {
	at := indexOf(object, key)
	if at < 0 {
		return
	}
	before := object.Members[at].Name.BeforeExtra
	object.Members = slices.Delete(object.Members, at, at+1)
	next := &object.AfterExtra
	if at < len(object.Members) {
		next = &object.Members[at].Name.BeforeExtra
	}
	if !before.IsStandard() {
		*next = slices.Concat(before, bytes.TrimLeft(*next, " \t\n"))
	}
}

func literal(value any) hujson.Literal {
	if text, isText := value.(string); isText {
		return hujson.String(text)
	}
	return hujson.Literal(chains.Text(value))
}

// setText writes a text of several lines as an array of them.
func setText(object *hujson.Object, key, text string) {
	if !strings.Contains(text, "\n") {
		set(object, key, literal(text))
		return
	}
	lineBreak := lineBreakIn(object)
	if lineBreak == "" {
		lineBreak = "\n    "
	}
	lines := &hujson.Array{AfterExtra: hujson.Extra(lineBreak)}
	for line := range strings.SplitSeq(text, "\n") {
		lines.Elements = append(lines.Elements, hujson.Value{BeforeExtra: hujson.Extra(lineBreak + "  "), Value: literal(line)})
	}
	set(object, key, lines)
}

func setExamples(task *hujson.Object, file string, nearest int) {
	examples := &hujson.Object{}
	set(examples, "file", literal(file))
	if nearest > 0 {
		set(examples, "nearest", literal(nearest))
	}
	remove(task, "nearest")
	set(task, "examples", examples)
}

func setModel(task *hujson.Object, provider, model string) {
	config, isObject := valueOf(task, "execute_config").(*hujson.Object)
	if !isObject {
		config = &hujson.Object{}
		set(task, "execute_config", config)
	}
	remove(config, "models")
	remove(config, "providers")
	set(config, "provider", literal(provider))
	set(config, "model", literal(model))
}
