package files

import (
	"context"
	"fmt"
	"strings"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
)

type finder struct{ glob }

func parseFind(args *toolkit.Args) job {
	pattern := args.NonEmpty("pattern")
	f := finder{parseGlob(args, pattern)}
	j := job{path: args.String("path"), detail: pattern, run: f.names}
	if args.Bool("details") {
		j.run = f.details
	}
	return j
}

func parseGlob(args *toolkit.Args, pattern string) glob {
	if strings.HasPrefix(pattern, "./") {
		pattern = pattern[1:]
	}
	g, valid := newGlob(pattern)
	if !valid {
		args.Failf("%q is not a valid glob; examples: *.go, src/**/*.{ts,tsx}", pattern)
	}
	return g
}

// selects matches a file's path from the searched folder, or as results show it.
func (g *glob) selects(r *request, e entry) bool {
	if !g.anchored {
		return g.matches("", e.Name())
	}
	return g.matches(relative(r.path, e.path), "") || r.dir != r.path && g.matches(relative(r.dir, e.path), "")
}

func (f finder) each(ctx context.Context, r *request, found func(entry) bool) (gaps []string, _ error) {
	// There is no argument for the depth, so the limit is how a task chooses one.
	return r.walk(ctx, depth{levels: r.findDepth, chosen: r.fromTask}, func(e entry) bool {
		return e.IsDir() || !f.selects(r, e) || !r.mayReveal(e.path) || found(e)
	})
}

const findResultsKey = "_max_find_results"

func (f finder) names(ctx context.Context, r *request) (_ tools.Result, err error) {
	out := listing{request: r, maxLines: r.findResults, linesKey: findResultsKey}
	out.gaps, err = f.each(ctx, r, func(e entry) bool { return out.add(oneLine(relative(r.dir, e.path))) })
	if err != nil {
		return tools.Result{}, err
	}
	none := "No files found."
	if out.wantsHint() {
		none += r.globHint(ctx, f.glob)
	}
	return out.result(none, "Narrow the pattern or the path to see the rest.")
}

type foundFile struct {
	Path string `json:"path"`
	Size int64  `json:"size"`
}

type foundFiles struct {
	Files     []foundFile `json:"files"`
	Total     int         `json:"total"`
	Truncated bool        `json:"truncated"`
}

func (f finder) details(ctx context.Context, r *request) (tools.Result, error) {
	found := foundFiles{Files: []foundFile{}}
	var unmeasured []string
	gaps, err := f.each(ctx, r, func(e entry) bool {
		if len(found.Files) < r.findResults {
			info, err := e.Info()
			if err != nil {
				unmeasured = append(unmeasured, r.unreadable(e.path, err)...)
				return true
			}
			found.Files = append(found.Files, foundFile{relative(r.dir, e.path), info.Size()})
		}
		found.Total++
		return true
	})
	if err != nil {
		return tools.Result{}, err
	}
	gaps = append(gaps, unmeasured...)
	var passed string // a limit
	if len(found.Files) < found.Total {
		passed = fmt.Sprintf("%d results (%s)", r.findResults, findResultsKey)
	}
	for {
		missing := incomplete(passed, gaps)
		if missing != nil && r.fromTask {
			return tools.Result{}, missing
		}
		found.Truncated = missing != nil
		result, err := toolkit.JSON(found)
		n := len(found.Files)
		if err != nil || len(result.Text) <= r.room || n == 0 {
			return result, err
		}
		found.Files, passed = found.Files[:int64(n)*int64(r.room)/int64(len(result.Text))], r.roomLimit()
	}
}
