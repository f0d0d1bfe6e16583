package files

import (
	"context"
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

func (f finder) each(ctx context.Context, r *request, found func(entry) bool) error {
	return r.walk(ctx, r.findDepth, func(e entry) bool {
		return e.IsDir() || !f.selects(r, e) || !r.mayReveal(e.path) || found(e)
	})
}

func (f finder) names(ctx context.Context, r *request) (tools.Result, error) {
	out := listing{room: r.room, maxLines: r.findResults}
	err := f.each(ctx, r, func(e entry) bool { return out.add(oneLine(relative(r.dir, e.path))) })
	return out.result(r.nothing("No files found."), "Narrow the pattern or the path to see the rest."), err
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
	err := f.each(ctx, r, func(e entry) bool {
		if len(found.Files) < r.findResults {
			info, err := e.Info()
			if err != nil {
				return true // it has just been removed
			}
			found.Files = append(found.Files, foundFile{relative(r.dir, e.path), info.Size()})
		}
		found.Total++
		return true
	})
	if err != nil {
		return tools.Result{}, err
	}
	for {
		n := len(found.Files)
		found.Truncated = n < found.Total
		result, err := toolkit.JSON(found)
		if err != nil || len(result.Text) <= r.room || n == 0 {
			return result, err
		}
		found.Files = found.Files[:int64(n)*int64(r.room)/int64(len(result.Text))]
	}
}
