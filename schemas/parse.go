package schemas

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileBytes is the size of the largest file that [Parse] reads.
const MaxFileBytes = 4 << 20

const (
	maxDepth = 128
	// A value may be one byte of a file, and takes hundreds once it is parsed.
	maxValues = 250_000
	// The validator computes with exact fractions, at a cost that grows with these.
	maxNumberBytes    = 400
	maxExponentDigits = 3
)

// ReadFile stops one byte past [MaxFileBytes], which is enough for [Parse] to refuse the file.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
	return data, errors.Join(err, file.Close())
}

// DecodeText drops a byte order mark, and turns UTF-16 that has one into UTF-8.
func DecodeText(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

// Parse reads JSON that may have comments and trailing commas. The Document is
// nil if the file cannot be read at all. After a repeated key it is not, and
// holds the first value.
func Parse(name string, data []byte) (*Document, Diagnostics) {
	if len(data) > MaxFileBytes {
		return nil, Diagnostics{{
			Pos: Pos{File: name}, Severity: Error,
			Message: fmt.Sprintf("the file is larger than the limit of %d MiB", MaxFileBytes>>20),
		}}
	}
	text, err := DecodeText(data)
	if err != nil {
		return nil, Diagnostics{{Pos: Pos{File: name}, Severity: Error, Message: err.Error(), Hint: saveAsUTF8}}
	}
	p := parser{source: &source{name: name, text: text}}
	if at := firstNonText(text); at >= 0 {
		return nil, Diagnostics{p.errorf(at, saveAsUTF8, "the file is not UTF-8 text")}
	}
	if refusal := p.checkSize(); refusal != nil {
		return nil, Diagnostics{*refusal}
	}
	// hujson wants a line break after a comment on the last line.
	value, err := hujson.Parse(append(text, '\n'))
	if err != nil && p.isYAML() {
		return nil, Diagnostics{NotJSON(name)}
	}
	if err != nil {
		return nil, Diagnostics{p.syntaxError(err)}
	}
	root := p.build(&value, nil)
	return &Document{source: p.source, root: root}, p.found
}

const saveAsUTF8 = "save it as UTF-8"

func firstNonText(text []byte) int {
	if utf8.Valid(text) {
		return bytes.IndexByte(text, 0)
	}
	for at := 0; ; {
		r, size := utf8.DecodeRune(text[at:])
		if r == utf8.RuneError && size == 1 {
			return at
		}
		at += size
	}
}

// checkSize runs ahead of hujson, whose recursion and memory have no bound.
func (s *source) checkSize() *Diagnostic {
	text, depth, values := s.text, 0, 1
	for at := 0; at < len(text); at++ {
		switch text[at] {
		case '{', '[':
			if depth++; depth > maxDepth {
				return new(s.errorf(at, "", "values are nested deeper than the limit of %d", maxDepth))
			}
			fallthrough
		case ',':
			if values++; values > maxValues {
				return new(s.errorf(at, "keep bulk data in a file of its own", "the file has more than the limit of 250,000 values"))
			}
		case '}', ']':
			depth--
		case '"':
			for at++; at < len(text) && text[at] != '"'; at++ {
				if text[at] == '\\' {
					at++
				}
			}
		case '/':
			at += commentLength(text[at:]) - 1
		}
	}
	return nil
}

// commentLength measures the comment that a slash starts. A lone slash is 1.
func commentLength(text []byte) int {
	var end string
	switch {
	case bytes.HasPrefix(text, []byte("//")):
		end = "\n"
	case bytes.HasPrefix(text, []byte("/*")):
		end = "*/"
	default:
		return 1
	}
	_, rest, _ := bytes.Cut(text[2:], []byte(end))
	return len(text) - len(rest)
}

type parser struct {
	*source
	found Diagnostics
}

func (p *parser) build(v *hujson.Value, parent *node) *node {
	n := &node{offset: v.StartOffset, end: v.EndOffset, parent: parent}
	switch value := v.Value.(type) {
	case *hujson.Object:
		n.kind = objectNode
		n.children = make([]*node, 0, len(value.Members))
		for i := range value.Members {
			p.addMember(n, &value.Members[i])
		}
	case *hujson.Array:
		n.kind = arrayNode
		n.children = make([]*node, len(value.Elements))
		for i := range value.Elements {
			n.children[i] = p.build(&value.Elements[i], n)
		}
	case hujson.Literal:
		p.setScalar(n, value)
	}
	return n
}

func (p *parser) addMember(object *node, member *hujson.ObjectMember) {
	child := p.build(&member.Value, object)
	name, _ := member.Name.Value.(hujson.Literal)
	child.key, child.keyOffset = unquote(name), member.Name.StartOffset
	switch first := object.child(child.key); {
	case first == nil:
		object.add(child)
	case !strings.HasPrefix(child.key, "//"):
		p.found = append(p.found, p.repeatedKey(first, child))
	}
}

func (s *source) repeatedKey(first, second *node) Diagnostic {
	at := s.pos(first.keyOffset)
	hint := fmt.Sprintf("the first is at line %d, column %d; keep one of them", at.Line, at.Col)
	return s.errorf(second.keyOffset, hint, "key %s is given twice", quote(second.key))
}

func (p *parser) setScalar(n *node, literal hujson.Literal) {
	n.literal = literal
	switch literal.Kind() {
	case '"':
		n.kind, n.text = stringNode, unquote(literal)
	case 't', 'f':
		n.kind = booleanNode
	case 'n':
		n.kind = nullNode
	default:
		n.kind = numberNode
		_, exponent, _ := bytes.Cut(bytes.ToLower(literal), []byte("e"))
		if len(literal) > maxNumberBytes || len(bytes.TrimLeft(exponent, "+-0")) > maxExponentDigits {
			p.found = append(p.found, p.errorf(n.offset, "if it is not meant for arithmetic, put it in quotes", "this number is out of range"))
			n.literal = []byte("1")
		}
	}
}

func unquote(literal hujson.Literal) string {
	if bytes.IndexByte(literal, '\\') < 0 {
		return string(literal[1 : len(literal)-1])
	}
	return literal.String()
}
