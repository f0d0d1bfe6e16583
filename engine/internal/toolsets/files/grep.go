package files

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"github.com/catena/catena/engine/internal/panics"
	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
)

type search struct {
	pattern *pattern
	glob    glob
	lines   lineRange
}

func parseGrep(args *toolkit.Args) job {
	text, path := args.NonEmpty("pattern"), args.String("path")
	p, err := compilePattern(text, args.Bool("regex"), args.Bool("ignore_case"))
	if err != nil {
		args.Failf("pattern: %w; use RE2 syntax, or leave regex off to search for the text itself", err)
	}
	s := search{pattern: p, glob: parseGlob(args, cmp.Or(args.String("glob"), "*")), lines: parseRange(args)}
	return job{path: path, detail: text, run: s.run}
}

func (s search) run(ctx context.Context, r *request) (tools.Result, error) {
	out := &listing{room: r.room, maxLines: r.grepMatches}
	var err error
	if info, statErr := r.stat(); statErr == nil && info.IsDir() {
		err = s.folder(ctx, r, out)
	} else {
		err = s.file(ctx, r, statErr == nil && info.Size() > maxFileBytes, out)
	}
	return out.result("No matches.", "Narrow the pattern, path or glob to see the rest."), err
}

func (s search) newScanner(r *request) *scanner {
	return &scanner{matcher: newMatcher(s.pattern), lines: s.lines, maxHits: r.grepMatches, maxBytes: r.room}
}

func (s search) file(ctx context.Context, r *request, huge bool, out *listing) error {
	if !r.mayReveal(r.path) {
		return fmt.Errorf("the policy keeps %s out of searches; try read_file", r.name)
	}
	var hits []hit
	var err error
	if huge {
		if hits, err = s.newScanner(r).file(ctx, r.path); err != nil {
			return toolkit.PathError(r.name, err)
		}
	} else {
		var text string
		if _, text, err = r.loadText(ctx); err != nil {
			return err
		}
		hits, err = s.newScanner(r).scan(ctx, strings.NewReader(text))
	}
	addHits(out, "", hits)
	return err
}

func addHits(out *listing, prefix string, hits []hit) (more bool) {
	for _, h := range hits {
		if !out.add(prefix + strconv.Itoa(h.line) + ": " + h.text) {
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
	var walkErr, bug error
	group.Go(func() {
		defer close(todo)
		defer close(ordered)
		walkErr = panics.Catch(func() error { return s.batches(running, r, func(b *batch) { todo <- b; ordered <- b }) })
	})
	for range workers {
		group.Go(func() { s.newScanner(r).work(running, todo) })
	}
	for b := range ordered {
		<-b.done
		bug = cmp.Or(bug, b.bug)
		for i, path := range b.paths {
			if len(b.hits[i]) > 0 && !out.cut && r.mayReveal(path) && !addHits(out, oneLine(relative(r.dir, path))+":", b.hits[i]) {
				stop()
			}
		}
	}
	group.Wait()
	if out.cut {
		return ctx.Err()
	}
	return cmp.Or(ctx.Err(), walkErr, bug)
}

func (s search) batches(ctx context.Context, r *request, send func(*batch)) error {
	var paths []string
	flush := func() {
		send(&batch{paths: paths, done: make(chan struct{})})
		paths = make([]string, 0, batchFiles)
	}
	defer flush()
	return r.walk(ctx, toolkit.Unlimited, func(e entry) bool {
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
					b.hits[i], _ = s.file(ctx, path) // one closed file must not fail the search
				}
			}
			return nil
		})
		close(b.done)
	}
}
