package session_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
)

// The model server runs in this process, so its own work is part of each figure.

func BenchmarkTurn(b *testing.B) {
	r := newRig(b, readThenAnswer)
	r.write("a.txt", "A")
	s, _ := r.open("", session.Options{Purpose: config.ForEditor})
	b.ReportAllocs()
	for n := 0; b.Loop(); n++ {
		if r.say(s, "read a.txt"); n%10 == 0 {
			r.say(s, "/clear")
			r.taken()
			r.events = nil
		}
	}
}

func BenchmarkReplay(b *testing.B) {
	for _, turns := range []int{200, 2000} {
		b.Run(fmt.Sprint(turns, " turns"), func(b *testing.B) {
			r := newRig(b, func(request) reply { return reply{text: strings.Repeat("words ", 30)} })
			s, home := r.open("", session.Options{})
			for n := range turns {
				if r.say(s, "go on"); n%20 == 0 {
					r.say(s, "/clear")
				}
			}
			r.check(home.Close())
			b.ReportAllocs()
			for b.Loop() {
				s, home := r.open(s.ID(), session.Options{})
				r.check(s.Replay(func(session.Record) {}))
				_, err := s.Usage()
				r.check(err)
				r.check(home.Close())
			}
		})
	}
}
