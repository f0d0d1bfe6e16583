package engine

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
)

// smallestPart is the size in bytes below which a part that overflows is not split again.
const smallestPart = 1 << 10

// A summariser runs the compaction chain on a transcript, in parts if it is too long for one request.
type summariser struct {
	*frame
	host  Host
	at    Address
	chain *chains.Graph
	// room is the size of a part, in bytes.
	room     int
	requests int
}

// A passage is a stretch of a transcript, and the images that belong there.
type passage struct {
	text   string
	images []llm.Image
}

func (p passage) message() *llm.Message {
	return &llm.Message{Role: llm.User, Content: "<conversation>\n" + p.text + "</conversation>\n\nSummarise this conversation.", Images: p.images}
}

func (p passage) size() int {
	return (&llm.Message{Content: p.text, Images: p.images}).Tokens() * llm.BytesPerToken
}

// summarise reads all of a history. The parts' summaries follow each other, and are summarised in turn while they are long.
func (f *frame) summarise(host Host, at Address, old *History, window int) (string, error) {
	graph, err := host.Load(CompactChain)
	if err != nil {
		return "", err
	}
	s := summariser{frame: f, host: host, at: at, chain: graph, room: max(window*llm.BytesPerToken/2, smallestPart)}
	passages := transcriptOf(old)
	if host.Format1(CompactionStarted{Place{at}}) { // which made one request, of what fitted
		return s.ask(passage{text: tools.Truncate(joined(passages).text, s.room)})
	}
	for {
		summaries, err := s.summariseAll(passages)
		if err != nil {
			return "", err
		}
		switch all := joined(summaries); {
		case len(summaries) == 1 || all.size() <= s.room/2:
			return strings.TrimSpace(all.text), nil
		case all.size() > joined(passages).size()*3/4:
			return "", errNoShorter
		}
		passages = summaries
	}
}

func (s *summariser) summariseAll(passages []passage) (summaries []passage, _ error) {
	for len(passages) > 0 {
		part, rest := takePart(passages, s.room)
		text, err := s.ask(part)
		if errors.Is(err, llm.ErrOverflow) && part.size() > smallestPart && s.room > smallestPart {
			s.room = max(min(s.room, part.size())/2, smallestPart)
			continue
		}
		if err != nil {
			return nil, err
		}
		summaries, passages = append(summaries, passage{text: text + "\n\n"}), rest
	}
	return summaries, nil
}

func (s *summariser) ask(part passage) (string, error) {
	at := s.at
	if s.requests++; s.requests > 1 {
		at = at.Part("part" + strconv.Itoa(s.requests))
	}
	input := &History{Messages: []*llm.Message{part.message()}}
	output, err := s.serve(s.host, at, s.chain, input)
	summary := strings.TrimSpace(finalText(input, output))
	if err == nil && summary == "" {
		err = errors.New("the summary is empty")
	}
	return summary, err
}

func transcriptOf(history *History) []passage {
	passages := make([]passage, len(history.Messages))
	for i, m := range history.Messages {
		var b strings.Builder
		if m.Content != "" || len(m.Images) > 0 {
			fmt.Fprintf(&b, "[%s]\n%s\n\n", m.Role, m.Content)
		}
		for _, call := range m.CallTools {
			fmt.Fprintf(&b, "[call] %s %s\n\n", call.Function.Name, call.Function.Arguments)
		}
		passages[i] = passage{b.String(), m.Images}
	}
	return passages
}

func joined(passages []passage) (all passage) {
	var text strings.Builder
	for _, p := range passages {
		text.WriteString(p.text)
		all.images = append(all.images, p.images...)
	}
	all.text = text.String()
	return all
}

// takePart gives as many whole passages as fit, or else the start of the first.
func takePart(passages []passage, room int) (part passage, rest []passage) {
	count := 0
	for left := room; count < len(passages); count++ {
		if left -= passages[count].size(); left < 0 {
			break
		}
	}
	first := passages[0]
	if count > 0 || len(first.text) <= room {
		count = max(count, 1)
		return joined(passages[:count]), passages[count:]
	}
	end := room
	if space := strings.LastIndexAny(first.text[:end], " \n"); space > end/2 {
		end = space + 1
	}
	for end > room-utf8.UTFMax && !utf8.RuneStart(first.text[end]) {
		end--
	}
	remainder := passage{"[continued]\n" + first.text[end:], first.images}
	return passage{text: first.text[:end] + "\n"}, append([]passage{remainder}, passages[1:]...)
}
