package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"github.com/catena/catena/engine/internal/panics"
	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
)

type search struct {
	pattern *regexp.Regexp
	glob    glob
	lines   lineRange
	context int // lines to show on each side of a match
	// What the pattern was made from.
	text                 string
	isRegexp, ignoreCase bool
}

const maxContextLines = 100

func parseGrep(args *toolkit.Args) job {
	text, path := args.NonEmpty("pattern"), args.String("path")
	s := search{text: text, isRegexp: args.Bool("regex"), ignoreCase: args.Bool("ignore_case")}
	var err error
	s.pattern, err = compilePattern(text, s.isRegexp, s.ignoreCase)
	if err != nil {
		args.Failf("pattern: %w; use RE2 syntax, or leave regex off to search for the text itself", err)
	}
	s.glob, s.lines, s.context = parseGlob(args, cmp.Or(args.String("glob"), "*")), parseRange(args), args.Int("context")
	if s.context < 0 || s.context > maxContextLines {
		args.Failf(`argument "context" must be a number of lines from 0 to %d`, maxContextLines)
	}
	return job{path: path, detail: text, run: s.run}
}

const grepMatchesKey = "_max_grep_matches"

func (s search) run(ctx context.Context, r *request) (tools.Result, error) {
	out, err := s.gather(ctx, r)
	if err != nil {
		return tools.Result{}, err
	}
	none := "No matches."
	if out.wantsHint() {
		none += s.hint(ctx, r)
	}
	return out.result(none, "Narrow the pattern, path or glob to see the rest.")
}

func (s search) gather(ctx context.Context, r *request) (*listing, error) {
	out := &listing{request: r, maxLines: r.grepMatches, linesKey: grepMatchesKey}
	var err error
	if info, statErr := r.stat(); statErr == nil && info.IsDir() {
		err = s.folder(ctx, r, out)
	} else {
		err = s.file(ctx, r, statErr == nil && info.Size() > maxFileBytes, out)
	}
	return out, err
}

func (s search) newScanner(r *request) *scanner {
	return &scanner{pattern: s.pattern, lines: s.lines, context: s.context, maxHits: r.grepMatches, maxBytes: r.room, wholeLines: r.fromTask}
}

func (s search) file(ctx context.Context, r *request, huge bool, out *listing) error {
	if !r.mayReveal(r.path) {
		return fmt.Errorf("the policy keeps %s out of searches; try read_file", r.name)
	}
	var hits []hit
	var err error
	if huge {
		hits, err = s.newScanner(r).file(ctx, r.path)
	} else {
		file, text, loadErr := r.loadText(ctx)
		if loadErr != nil {
			return loadErr
		}
		if file.legacy() {
			text = file.raw // so that the scanner sees what it replaces
		}
		hits, err = s.newScanner(r).scan(ctx, strings.NewReader(text))
	}
	addHits(out, "", hits)
	if errors.Is(err, errLongLine) {
		out.gaps = r.unreadable(r.path, err)
	} else if err != nil {
		return toolkit.PathError(r.name, err)
	}
	return nil
}

func addHits(out *listing, prefix string, hits []hit) (more bool) {
	for _, h := range hits {
		mark := ": "
		if h.isContext {
			mark = "- "
		}
		if !out.add(prefix + strconv.Itoa(h.line) + mark + h.text) {
			return false
		}
	}
	return true
}

// A batch is files that one worker searches. Handing them over singly would
// cost more than searching a small one.
type batch struct {
	paths []string
	hits  [batchFiles][]hit
	errs  [batchFiles]error
	bug   error // a panic in the search
	done  chan struct{}
}

const (
	batchFiles = 32
	maxWorkers = 8
)

// folder searches on several cores, and gathers the batches in the walk's order.
func (s search) folder(ctx context.Context, r *request, out *listing) error {
	running, stop := context.WithCancel(ctx)
	defer stop()
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	todo, ordered := make(chan *batch, 4*workers), make(chan *batch, 4*workers)
	var group sync.WaitGroup
	var walkGaps []string
	var walkErr, bug error
	group.Go(func() {
		defer close(todo)
		defer close(ordered)
		walkErr = panics.Catch(func() (err error) {
			walkGaps, err = s.batches(running, r, func(b *batch) { todo <- b; ordered <- b })
			return err
		})
	})
	for range workers {
		group.Go(func() { s.newScanner(r).work(running, todo) })
	}
	for b := range ordered {
		<-b.done
		bug = cmp.Or(bug, b.bug)
		if out.full == "" && !b.addTo(out) {
			stop()
		}
	}
	group.Wait()
	if out.full != "" {
		return ctx.Err()
	}
	out.gaps = append(out.gaps, walkGaps...)
	return cmp.Or(ctx.Err(), walkErr, bug)
}

func (b *batch) addTo(out *listing) (more bool) {
	for i, path := range b.paths {
		if !errors.Is(b.errs[i], errBinary) {
			out.gaps = append(out.gaps, out.unreadable(path, b.errs[i])...)
		}
		if len(b.hits[i]) > 0 && out.mayReveal(path) && !addHits(out, oneLine(relative(out.dir, path))+":", b.hits[i]) {
			return false
		}
	}
	return true
}

func (s search) batches(ctx context.Context, r *request, send func(*batch)) (gaps []string, _ error) {
	var paths []string
	flush := func() {
		send(&batch{paths: paths, done: make(chan struct{})})
		paths = make([]string, 0, batchFiles)
	}
	defer flush()
	return r.walk(ctx, anyDepth, func(e entry) bool {
		if e.Type().IsRegular() && s.glob.selects(r, e) {
			if paths = append(paths, e.path); len(paths) == batchFiles {
				flush()
			}
		}
		return true
	})
}

func (s *scanner) work(ctx context.Context, todo <-chan *batch) {
	for b := range todo {
		b.bug = panics.Catch(func() error {
			for i, path := range b.paths {
				if ctx.Err() == nil {
					b.hits[i], b.errs[i] = s.file(ctx, path)
				}
			}
			return nil
		})
		close(b.done)
	}
}

func compilePattern(text string, isRegexp, ignoreCase bool) (*regexp.Regexp, error) {
	if !isRegexp {
		text = regexp.QuoteMeta(text)
	}
	if ignoreCase {
		text = "(?i)" + text
	}
	return regexp.Compile(text)
}
