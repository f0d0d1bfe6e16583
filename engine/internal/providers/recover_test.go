package providers

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm"
)

const unheardOf = "Anfrage abgelehnt (E17)"

// refusing makes the server refuse, in words that say nothing, each request that is bad.
func (f *fake) refusing(status int, bad func(body string) bool) {
	f.judge = func(got sent) turn {
		if bad(got.body) {
			return fails(status, unheardOf)
		}
		return turn{}
	}
}

func holding(text string) func(string) bool {
	return func(body string) bool { return strings.Contains(body, text) }
}

// A thread is a conversation, which keeps the prompt of a turn that failed.
type thread struct {
	*fake
	history []*llm.Message
}

// say also returns the number of requests that the turn made.
func (th *thread) say(prompt *llm.Message) (outcome, int) {
	before := len(th.requests())
	th.history = append(th.history, prompt)
	o := th.try(llm.Request{Messages: th.history, Earlier: len(th.history) - 1})
	if o.err == nil {
		th.history = append(th.history, o.Message)
	}
	return o, len(th.requests()) - before
}

func (th *thread) mustSay(prompt *llm.Message) (notices string, requests int) {
	th.t.Helper()
	o, requests := th.say(prompt)
	if o.err != nil {
		th.t.Fatal(o.err)
	}
	return strings.Join(o.notices, "\n"), requests
}

func withImage(data []byte) *llm.Message {
	return &llm.Message{Role: llm.User, Content: "look", Images: []llm.Image{{MIMEType: "image/png", Data: data}}}
}

func onWire(data string) string { return base64.StdEncoding.EncodeToString([]byte(data)) }

func lacks(t testing.TB, text, part string) {
	t.Helper()
	if strings.Contains(text, part) {
		t.Errorf("%q is in %.1500s", part, text)
	}
}

func TestOneRefusedImageCostsNoOther(t *testing.T) {
	for _, status := range []int{400, 422, 500} {
		eachProtocol(t, func(t *testing.T, f *fake) {
			f.refusing(status, holding(onWire("broken")))
			th := thread{fake: f}
			th.mustSay(withImage([]byte("first")))
			notices, _ := th.mustSay(withImage([]byte("broken")))
			holds(t, notices, "without the latest images", unheardOf)
			holds(t, f.last().body, onWire("first"), "you have not seen it")

			notices, requests := th.mustSay(withImage([]byte("third")))
			equal(t, "notices and requests of a later turn", fmt.Sprint(notices, requests), "1")
			holds(t, f.last().body, onWire("first"), onWire("third"), "you have not seen it")
		})
	}
}

func TestARunIsNotAnsweredWithoutItsInput(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fake) {
		f.refusing(400, func(body string) bool { return len(body) > 20000 || strings.Contains(body, onWire("broken")) })
		for _, messages := range [][]*llm.Message{
			{withImage([]byte("broken"))},
			{user(filler(6000))},
			{user(filler(6000)), assistant("maybe"), user("Answer again, with the JSON alone.")},
		} {
			for _, shift := range []bool{false, true} {
				before := len(f.requests())
				failsWith(t, f.try(llm.Request{Messages: messages, NeedsImages: true, Shift: shift}).err, unheardOf)
				equal(t, "requests", len(f.requests())-before, 1)
			}
		}
	})
}

func TestTooManyBytesCostTheEarlierImages(t *testing.T) {
	f := newFake(t, openaiType, says("ok"))
	f.refusing(413, func(body string) bool { return len(body) > 100_000 })
	th := thread{fake: f}
	for _, letter := range []byte("abcdef") {
		th.mustSay(withImage(bytes.Repeat([]byte{letter}, 30_000)))
		holds(t, f.last().body, onWire(strings.Repeat(string(letter), 30)))
		equal(t, "messages", len(f.last().Messages), len(th.history)-1)
	}
	equal(t, "window", f.ask(llm.Request{}).Window, 131072)
}

func TestAnOverflowInUnknownWordsIsLearntTheSecondTime(t *testing.T) {
	for _, set := range []int{0, 50000} {
		f := newFake(t, openaiType, says("ok"))
		f.opts.Context = set
		f.refusing(400, func(body string) bool { return len(body) > 32000 })
		th, losses := thread{fake: f}, 0
		for n := 0; losses < 2; n++ {
			notices, requests := th.mustSay(user(fmt.Sprint("part ", n, ". ", filler(1000))))
			holds(t, f.last().body, fmt.Sprint("part ", n, "."))
			if requests > 1 {
				losses++
				holds(t, notices, "earliest messages", unheardOf)
			}
			if losses > 0 {
				holds(t, f.last().body, gapNote)
			}
			if window := f.ask(llm.Request{}).Window; (window < 8000) != (losses == 2 && set == 0) {
				t.Fatalf("the window is %d after %d refusals, with %d set", window, losses, set)
			}
		}
		f.judge = nil // it is restarted with more room, and takes what it had refused
		f.ask(llm.Request{Messages: []*llm.Message{user(filler(9000))}})
		equal(t, "the window again", f.ask(llm.Request{}).Window >= 50000, true)
	}
}

func TestAStatedWindowCountsOnceARequestHasFitted(t *testing.T) {
	f := newFake(t, openaiType, says("ok"))
	f.judge = func(got sent) turn {
		if len(got.body) > 16000 {
			return fails(400, "This model's maximum context length is 4096 tokens")
		}
		return turn{}
	}
	var history []*llm.Message
	for range 20 {
		history = append(history, user(filler(1000)), assistant("so"))
	}
	req := llm.Request{Messages: append(history, user("go"))}
	equal(t, "an overflow", errors.Is(f.try(req).err, llm.ErrOverflow), true)
	req.Shift = true
	equal(t, "window", f.ask(req).Window, 4096)
	equal(t, "requests", len(f.requests()), 3)
	f.ask(req)
	equal(t, "requests when it is known", len(f.requests()), 4)
}

func TestAPassingRefusalCostsNothing(t *testing.T) {
	f := newFake(t, openaiType, says("ok"), fails(400, unheardOf), says("ok"))
	th := thread{fake: f}
	th.mustSay(withImage([]byte("first")))
	notices, _ := th.mustSay(user(filler(5000)))
	equal(t, "notices", notices, "")
	equal(t, "the request", f.last().body, f.requests()[1].body)
}

func TestARefusedPromptDoesNotFailTheNext(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fake) {
		f.refusing(400, holding("poison"))
		th := thread{fake: f}
		th.mustSay(user("remember quince " + filler(5000)))
		o, _ := th.say(user("poison"))
		failsWith(t, o.err, unheardOf)
		notices, _ := th.mustSay(user("something else"))
		holds(t, notices, "an earlier turn that got no answer")
		_, requests := th.mustSay(user("more"))
		equal(t, "requests", requests, 1)
		holds(t, f.last().body, "quince", "something else")
	})
}

func TestWhatIsLeftOutOfOneConversationStaysInAnother(t *testing.T) {
	f := newFake(t, openaiType, says("ok"))
	f.refusing(400, holding("poison"))
	f.ask(llm.Request{Messages: []*llm.Message{user("hello"), assistant("poison"), user("go")}, Earlier: 2})
	f.ask(llm.Request{Messages: []*llm.Message{user("hello"), assistant("hi"), user("go")}, Earlier: 2})
	equal(t, "roles", f.last().roles(), "user assistant user")
}

func TestALongTurnGivesUpItsOldestStepsOnlyIfItMayShift(t *testing.T) {
	f := newFake(t, openaiType, says("ok"))
	history := []*llm.Message{user("the task")}
	for n := range 10 {
		id := fmt.Sprint("c", n)
		history = append(history, calling(call(id, "fs.read", "{}")), result(id, filler(1000)))
	}
	f.refusing(400, func(body string) bool { return len(body) > 30000 })
	failsWith(t, f.try(llm.Request{Messages: history}).err, unheardOf)
	equal(t, "kept", f.ask(llm.Request{Messages: history, ShiftIfRefused: true}).Kept, 11)
	checkPairs(t, f.last())
	holds(t, f.last().body, "the task", `"c9"`, `"c5"`)

	history = append(slices.Clip(history[:3]), calling(call("big", "fs.read", "{}")), result("big", filler(9000)))
	equal(t, "kept, with the last result gone", f.ask(llm.Request{Messages: history, Shift: true}).Kept, 1)
	checkPairs(t, f.last())
	holds(t, f.last().body, "the task", refusedResultNote)
}

func TestWhatNoSmallerRequestCuresFailsSoon(t *testing.T) {
	for status, most := range map[int]int{401: 1, 402: 1, 404: 3, 503: 3, 400: 4} {
		f := newFake(t, openaiType, says("ok"))
		th := thread{fake: f}
		for range 4 {
			th.mustSay(user(filler(1000)))
		}
		f.refusing(status, holding(""))
		o, requests := th.say(user("go"))
		failsWith(t, o.err, unheardOf)
		equal(t, fmt.Sprint("requests after a ", status), requests, most)
		equal(t, "notices", o.notices, nil)
		f.judge = nil
		th.mustSay(user("again"))
		equal(t, "messages", len(f.last().Messages), 9)
		lacks(t, f.last().body, gapNote)
	}
}

func TestLessonsLapse(t *testing.T) {
	var l lessons
	l.overflowed(9000, 4096)
	l.cured(remedy{modestImages: true, omitted: omissions{1: omitImages}}, 2, 9000)
	l.answered(3000)
	equal(t, "fresh", fmt.Sprint(l.recall()), "map[2:map[1:1]] 4096 true")
	l.lapses = new(lessons).lapses
	equal(t, "lapsed", fmt.Sprint(l.recall()), "map[] 0 false")
}
