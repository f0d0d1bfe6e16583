package mcp

import (
	"context"
	"fmt"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

const (
	// After freeReports, reports are at least reportGap apart, so that a large map floods nobody.
	freeReports = 100
	reportGap   = 250 * time.Millisecond
	// pulseGap is how often a stream of text shows that the run is alive.
	pulseGap = time.Second

	maxPrintedBytes = 64 << 10
)

// progress is what a call has seen of its run. Events come one at a time.
type progress struct {
	reports    int
	lastReport time.Time
	printed    []byte
}

func (c *call) show(ctx context.Context, r session.Record) {
	switch e := r.Event.(type) {
	case engine.StepStarted:
		c.report(ctx, 0, "%s (%s)", e.At, e.Handler)
	case engine.LaneEnded:
		c.report(ctx, 0, "%s: %s", e.At, e.Outcome)
	case engine.CallDecided:
		if !e.Hidden {
			c.report(ctx, 0, "%.200s", e.Action.Title)
		}
	case engine.Retrying:
		c.report(ctx, 0, "%s: trying again: %.200s", e.At, e.Reason)
	case engine.TextDelta, engine.ThoughtDelta, engine.OutputDelta:
		c.report(ctx, pulseGap, "%s: working", e.Address())
	case engine.Printed:
		if !e.Thought {
			c.keepPrinted(e.Text)
		}
	case engine.Noticed:
		c.server.opts.Logger.Warn(e.Text, "run", r.Run)
	}
}

func (c *call) report(ctx context.Context, gap time.Duration, format string, args ...any) {
	if c.reports >= freeReports {
		gap = max(gap, reportGap)
	}
	token := c.req.Params.GetProgressToken()
	if token == nil || ctx.Err() != nil || time.Since(c.lastReport) < gap {
		return
	}
	c.reports, c.lastReport = c.reports+1, time.Now()
	// A client that has gone ends the call by other means.
	_ = c.req.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{
		ProgressToken: token, Progress: float64(c.reports), Message: fmt.Sprintf(format, args...),
	})
}

func (p *progress) keepPrinted(text string) {
	switch room := maxPrintedBytes - len(p.printed); {
	case len(text) < room:
		p.printed = fmt.Appendln(p.printed, text)
	case room >= 0:
		p.printed = fmt.Appendln(p.printed, strings.ToValidUTF8(text[:room], ""), "[truncated: the chain printed more]")
	}
}
