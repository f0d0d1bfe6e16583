package shellline

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// A marker stands for a value in a skeleton. Its ends are characters for
// private use, which a shell takes as neither syntax nor part of a name.
const markerStart, markerEnd = "\ue000", "\ue001"

func marker(index int) string { return markerStart + strconv.Itoa(index) + markerEnd }

var markerPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(markerStart + `(\d+)` + markerEnd) })

func isMarker(text string) bool { return text != "" && markerPattern().FindString(text) == text }

// A shellContext is how a shell reads the text at some point of a line.
type shellContext uint8

const (
	inUnknown shellContext = iota
	inBareWord
	inSingleQuotes
	inDollarQuotes
	inDoubleQuotes
	inDocument       // a here-document that expands
	inQuotedDocument // one that does not
	inArithmetic
	inExpansion // ${…}, or a pattern such as @(…), where quotes mean different things in different shells
	inComment
	inPrintedScript // which echo and printf may change on its way to a shell
)

// A place is where a marker stands.
type place struct {
	context       shellContext
	fillsQuotes   bool // it is all that its quotes hold
	backquoted    bool
	isCommandName bool            // it is all of that, with no quotes
	documents     []*hereDocument // that it is within
	inner         *place          // where it stands in a script that a second shell reads
}

// findPlaces gives the place of each marker, by its index.
func findPlaces(skeleton string, depth int) (map[int]*place, error) {
	parser := syntax.NewParser(syntax.Variant(syntax.LangBash), syntax.KeepComments(true))
	file, err := parser.Parse(strings.NewReader(skeleton), "")
	if err != nil {
		return nil, fmt.Errorf("the command line cannot be read, so its values cannot be quoted: %w", err)
	}
	f := placeFinder{places: map[int]*place{}, documents: map[*syntax.Redirect]*hereDocument{}, assigned: map[string][]string{}}
	syntax.Walk(file, f.visit)
	for _, match := range markerPattern().FindAllStringSubmatch(skeleton, -1) {
		if index, _ := strconv.Atoi(match[1]); f.places[index] == nil {
			f.places[index] = &place{}
		}
	}
	for _, script := range f.scripts {
		if err := f.enter(script, depth); err != nil {
			return nil, err
		}
	}
	for _, match := range markerPattern().FindAllStringSubmatch(strings.Join(f.printed, ""), -1) {
		index, _ := strconv.Atoi(match[1])
		f.places[index].inner = &place{context: inPrintedScript}
	}
	return f.places, nil
}

type placeFinder struct {
	path      []syntax.Node // from the root to the node being visited
	places    map[int]*place
	documents map[*syntax.Redirect]*hereDocument
	assigned  map[string][]string // the texts of each shell variable so far
	scripts   []string
	printed   []string // the scripts that reach a shell as another command's output
}

func (f *placeFinder) visit(node syntax.Node) bool {
	if node == nil {
		f.path = f.path[:len(f.path)-1]
		return true
	}
	f.path = append(f.path, node)
	switch n := node.(type) {
	case *syntax.Lit:
		f.record(n.Value)
	case *syntax.SglQuoted:
		f.record(n.Value)
	case *syntax.Comment:
		f.record(n.Text)
	case *syntax.Stmt:
		f.scripts = append(f.scripts, scriptsOf(n)...)
		f.printed = append(f.printed, f.printedScriptsOf(n)...)
	case *syntax.Assign:
		if n.Name != nil && n.Value != nil {
			f.assigned[n.Name.Value] = append(f.assigned[n.Name.Value], literalText(n.Value.Parts, ""))
		}
	}
	return true
}

func (f *placeFinder) record(text string) {
	matches := markerPattern().FindAllStringSubmatch(text, -1)
	if matches == nil {
		return
	}
	p := place{context: contextOf(f.path), fillsQuotes: isMarker(text)}
	if quotes, ok := f.path[len(f.path)-2].(*syntax.DblQuoted); ok && len(quotes.Parts) > 1 {
		p.fillsQuotes = false
	}
	if call, ok := f.path[max(len(f.path)-3, 0)].(*syntax.CallExpr); ok && isMarker(text) {
		name := commandName(call)
		p.isCommandName = name != nil && len(name.Parts) == 1 && name.Parts[0] == f.path[len(f.path)-1] && p.context == inBareWord
	}
	for i, node := range f.path {
		switch n := node.(type) {
		case *syntax.CmdSubst:
			p.backquoted = p.backquoted || n.Backquotes
		case *syntax.Redirect:
			if f.path[i+1] == n.Hdoc {
				p.documents = append(p.documents, f.document(n))
			}
		}
	}
	for _, match := range matches {
		index, _ := strconv.Atoi(match[1])
		f.places[index] = new(p)
	}
}

func (f *placeFinder) document(n *syntax.Redirect) *hereDocument {
	if f.documents[n] == nil {
		f.documents[n] = &hereDocument{delimiter: literalText(n.Word.Parts, ""), dropsTabs: n.Op == syntax.DashHdoc}
	}
	return f.documents[n]
}

// contextOf reads a path outwards, as far as the command that it is part of.
func contextOf(path []syntax.Node) shellContext {
	context := inBareWord
	for i := len(path) - 1; i >= 0; i-- {
		var child syntax.Node
		if i+1 < len(path) {
			child = path[i+1]
		}
		if isArithmeticPart(path[i], child) {
			return inArithmetic
		}
		switch n := path[i].(type) {
		case *syntax.Comment:
			return inComment
		case *syntax.Stmt:
			return context
		case *syntax.SglQuoted:
			if context = inSingleQuotes; n.Dollar {
				context = inDollarQuotes
			}
		case *syntax.DblQuoted:
			if context == inBareWord {
				context = inDoubleQuotes
			}
		case *syntax.ParamExp, *syntax.ExtGlob:
			context = inExpansion
		case *syntax.Redirect:
			return redirectContext(n, child, context)
		}
	}
	return context
}

func redirectContext(n *syntax.Redirect, child syntax.Node, within shellContext) shellContext {
	switch {
	case n.Op != syntax.Hdoc && n.Op != syntax.DashHdoc:
		return within
	case child != n.Hdoc:
		return inUnknown // the delimiter
	case within != inBareWord:
		return within
	case hasQuotedDelimiter(n):
		return inQuotedDocument
	}
	return inDocument
}

func hasQuotedDelimiter(n *syntax.Redirect) bool {
	return n.Word.Lit() == "" || strings.Contains(n.Word.Lit(), `\`)
}

// isArithmeticPart reports whether Bash evaluates a child of a node as arithmetic.
// That runs the commands in text such as a[$(date)], whatever its quotes.
func isArithmeticPart(node, child syntax.Node) bool {
	is := func(part syntax.ArithmExpr) bool { return part != nil && syntax.Node(part) == child }
	switch n := node.(type) {
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
		return true
	case *syntax.ParamExp:
		return is(n.Index) || n.Slice != nil && (is(n.Slice.Offset) || is(n.Slice.Length))
	case *syntax.Assign:
		return is(n.Index)
	case *syntax.ArrayElem:
		return is(n.Index)
	case *syntax.BinaryTest:
		return slices.Contains([]syntax.BinTestOperator{syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr}, n.Op)
	case *syntax.UnaryTest:
		return n.Op == syntax.TsVarSet
	}
	return false
}

// enter finds the places in a script that the line hands to a second shell.
func (f *placeFinder) enter(script string, depth int) error {
	// A script that is one value alone is that value, as a line is.
	if !strings.Contains(script, markerStart) || isMarker(strings.TrimSpace(script)) {
		return nil
	}
	const maxShells = 16
	if depth == maxShells {
		return errors.New("the command line nests shells deeper than the limit of 16")
	}
	places, err := findPlaces(script, depth+1)
	for index, inner := range places {
		before, _, _ := strings.Cut(script, marker(index))
		// Mending the author's text, and finding a document's lines, work only on the line itself.
		if inner.settle(before) != before || len(inner.documents) > 0 {
			inner.context = inUnknown
		}
		f.places[index].inner = inner
	}
	return err
}
