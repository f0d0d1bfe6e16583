package report

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/catena/catena/engine/session"
	md "github.com/catena/catena/frontends/internal/markdown"
)

// ShareCommand is /share, which saves the session's page in home and says where.
func ShareCommand() session.Command {
	return session.Command{Name: "share", Description: "Save this conversation as one web page", Run: share}
}

func share(_ context.Context, s *session.Session, _ string) (string, error) {
	b := newTranscriber()
	if err := s.Replay(b.add); err != nil {
		return "", err
	}
	var html bytes.Buffer
	if err := b.transcript(s.Info()).WriteHTML(&html); err != nil {
		return "", err
	}
	path, err := s.SaveFile("transcript.html", html.Bytes())
	if err != nil {
		return "", fmt.Errorf("save the page: %w", err)
	}
	return "Saved this conversation as " + codeSpan(path) +
		"\n\nNothing was uploaded. The page holds all that the agent read and ran, so look through it before you send it.", nil
}

// WriteHTML writes the transcript as one page.
func (t *Transcript) WriteHTML(w io.Writer) error {
	return writePage(w, t.title()+" · Catena", "; img-src data:", func(p page) {
		p.printf(`<div class="talk"><header><h1>%s</h1>`, t.title())
		p.note(t.facts())
		p.printf("</header>")
		p.entries(t.Entries)
		p.printf("</div>")
	})
}

func (p page) entries(entries []*Entry) {
	for _, e := range entries {
		switch e.Kind {
		case Tool, Lane, Thinking, Compaction:
			p.folded(e)
		case Notice:
			p.note(e.Text)
		default:
			p.message(e)
		}
		p.printf("\n")
	}
}

func (p page) message(e *Entry) {
	p.printf(`<section class="%s"><h4>%s <span class="pill %s">%[3]s</span> %s <span class="time">%s</span></h4>`,
		e.Kind, headings[e.Kind], e.Status, e.Model, e.Time.Local().Format("15:04"))
	switch e.Kind {
	case Prompt, Command, Stopped:
		p.printf(`<p class="words">%s</p>`, e.Text)
		p.attachments(e)
	case Tasks:
		p.printf("<pre>%s</pre>", e.checklist())
	case Question:
		p.prose(e.Text)
		p.printf(`<p class="words">%s</p>`, e.Title)
		p.note(strings.Join(e.Choices, " / "))
		p.printf("<p><b>%s</b></p>", e.verdict())
	default:
		p.prose(e.Text)
	}
	p.printf("</section>")
}

func (p page) attachments(e *Entry) {
	for _, image := range e.Images {
		if url := dataURL(image); url != "" {
			p.printf(`<img src="%s" alt="%s">`, markup(url), describeImage(image))
		} else {
			p.note(describeImage(image))
		}
	}
	for _, file := range e.Files {
		p.printf(`<details><summary><b>%s</b></summary><div class="inside">`, fileName(file))
		p.value("Attached", file.Text, len(file.Text))
		p.printf("</div></details>")
	}
}

func (p page) folded(e *Entry) {
	var open markup
	if e.Diff != "" {
		open = " open"
	}
	title, about := line(oneLine(e.Title)), e.verdict()
	if e.Kind == Thinking {
		title, about = headings[e.Kind], line(oneLine(e.Text))
	}
	p.printf(`<details class="%s"%s><summary><b>%s</b><span class="about">%s</span><span class="pill %s">%[5]s</span></summary><div class="inside">`,
		e.Kind, open, title, about, e.trouble())
	arguments := e.arguments()
	p.value("Arguments", arguments, len(arguments))
	p.diff(e.Diff)
	p.entries(e.Entries)
	if e.Kind == Tool {
		p.value("Result", e.Text, len(e.Text))
	} else {
		p.prose(e.Text)
	}
	p.printf("</div></details>")
}

func (p page) diff(hunks string) {
	if hunks != "" {
		p.printf(`<div class="diff">%s</div>`, markup(md.DiffHTML(hunks)))
	}
}

func (p page) prose(text string) { p.printf(`<div class="prose">%s</div>`, markup(md.HTML(text))) }
