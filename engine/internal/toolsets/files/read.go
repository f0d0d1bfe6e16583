package files

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
)

// noticeBytes is set aside for saying that a result was cut.
const noticeBytes = 128

// A lineRange counts from 1 and includes both ends. A last of 0 is the end of the file.
type lineRange struct{ first, last int }

func parseRange(args *toolkit.Args) lineRange {
	lines := lineRange{max(args.Int("start_line"), 0), max(args.Int("end_line"), 0)}
	if lines.last != 0 && lines.last < lines.first {
		args.Failf("end_line %d comes before start_line %d", lines.last, lines.first)
	}
	return lines
}

func (l lineRange) start() int { return max(l.first, 1) }

// offsets returns where the range lies in text.
func (l lineRange) offsets(text string) (from, to int) {
	from = skipLines(text, l.start()-1)
	if l.last == 0 {
		return from, len(text)
	}
	return from, from + skipLines(text[from:], l.last-l.start()+1)
}

func parseRead(args *toolkit.Args) job {
	path, lines := args.NonEmpty("path"), parseRange(args)
	lines.first = cmp.Or(lines.first, max(args.Int("line"), 0))
	if limit := args.Int("limit"); limit > 0 && lines.last == 0 {
		lines.last = lines.start() + limit - 1
	}
	args.Bool("force") // every read gives the text, so there is nothing to force
	read := reading{lineRange: lines, startByte: max(args.Int("start_byte"), 0)}
	return job{path: path, line: lines.first, readsText: true, run: read.run}
}

// A reading is a range of lines, less what lies before a byte of the file's text. That is how a very long line is read on.
type reading struct {
	lineRange
	startByte int
}

func (l reading) run(ctx context.Context, r *request) (tools.Result, error) {
	if !r.fromTask && r.holdsImage() {
		return r.readImage()
	}
	file, whole, err := r.loadText(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	if !r.fromTask {
		whole = toLF(whole)
	}
	from, to := l.offsets(whole)
	if from == len(whole) && l.first > 1 {
		return tools.Result{}, fmt.Errorf("line %d is past the end of %s, which has %d lines", l.first, r.name, countLines(whole))
	}
	first := l.start()
	if l.startByte > from {
		if l.startByte >= to {
			return tools.Result{}, fmt.Errorf("start_byte %d is past the end of the text asked for in %s, at byte %d", l.startByte, r.name, to)
		}
		from = len(toolkit.Head(whole, l.startByte))
		first = 1 + strings.Count(whole[:from], "\n")
	}
	text := whole[from:to]
	if r.fromTask && file.legacy() && strings.ContainsRune(text, utf8.RuneError) {
		return tools.Result{}, fmt.Errorf("%s is not UTF-8 or UTF-16, so some of its characters would be lost; save it as UTF-8, or read it with iconv", r.name)
	}
	given := llm.LineRange{First: first, Last: first + countLines(text) - 1, Of: countLines(whole)}
	if room := min(r.room, r.readBytes); len(text) > room {
		if r.fromTask {
			return tools.Result{}, fmt.Errorf("%s: %d bytes do not fit in the limit of %d; read a range with start_line and end_line, "+
				"or raise _max_read_bytes and _max_output_bytes in tools_policies", r.name, len(text), room)
		}
		text, given.Last = firstPage(text, from, given.First, given.Of, min(r.room-noticeBytes, r.readBytes))
	}
	if from > 0 && whole[from-1] != '\n' {
		given.First++ // only the end of that line is given
	}
	saw := r.version(file)
	if given.First == 1 && given.Last == given.Of {
		saw.Whole = true
	} else {
		saw.Lines = &given
	}
	// A slice would keep the whole file in memory for as long as the conversation.
	return tools.Result{Text: strings.Clone(text), Saw: saw}, nil
}

// firstPage returns the whole lines that fit, with how to go on, and the number of the last. The text starts at an offset in its file.
func firstPage(text string, offset, first, total, room int) (page string, last int) {
	page = toolkit.Head(text, room)
	last = first + strings.Count(page, "\n") - 1
	if last < first {
		return fmt.Sprintf("%s\n[Truncated inside line %d of %d. Use grep to search it, or read on with start_byte=%d.]", page, first, total, offset+len(page)), last
	}
	page = page[:strings.LastIndexByte(page, '\n')+1]
	return fmt.Sprintf("%s[Truncated: lines %d-%d of %d. Read on with start_line=%d.]", page, first, last, total, last+1), last
}

func parseCount(args *toolkit.Args) job {
	return job{path: args.NonEmpty("path"), readsText: true, run: count}
}

func count(ctx context.Context, r *request) (tools.Result, error) {
	file, text, err := r.loadText(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	words := 0
	for range strings.FieldsSeq(text) {
		words++
	}
	return tools.Result{Text: fmt.Sprintf("Lines: %d, Words: %d, Bytes: %d", countLines(text), words, len(file.raw))}, nil
}

func parseStat(args *toolkit.Args) job { return job{path: args.NonEmpty("path"), run: stat} }

func stat(_ context.Context, r *request) (tools.Result, error) {
	info, err := r.stat()
	if err != nil {
		return tools.Result{}, err
	}
	return toolkit.JSON(struct {
		Name    string `json:"name"`
		Size    int64  `json:"size"`
		ModTime string `json:"modTime"`
		IsDir   bool   `json:"isDir"`
	}{info.Name(), info.Size(), info.ModTime().Format(time.RFC3339), info.IsDir()})
}
