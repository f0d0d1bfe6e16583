package host

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
)

// A stockedReply says where the reply to a request is.
type stockedReply struct {
	request llm.Digest
	lanes   uint32
	at      engine.Address
	model   string
	source  *Source
	// void marks a request that got no reply, or a bad one. It is kept so that the request is
	// sent again, and does not take the reply of another that is just like it.
	void  bool
	taken bool
}

// lanesOf stands for the lanes around an address, and stays the same when a task is renamed.
func lanesOf(inner engine.Address) uint32 {
	var lanes []string
	for at := range inner.Outward() {
		if isLane(at) {
			lanes = append(lanes, string(at.Last()))
		}
	}
	return fingerprint(lanes...)
}

func byRequest(a, b stockedReply) int { return bytes.Compare(a.request[:], b.request[:]) }

func byRequestAndLanes(a, b stockedReply) int {
	return cmp.Or(byRequest(a, b), cmp.Compare(a.lanes, b.lanes))
}

// A replyShelf hands out each reply once, so that a chain which samples a model keeps its samples.
type replyShelf struct {
	sorted []stockedReply // byRequestAndLanes, and then as they were made
	// passed counts, by the index of a request's first reply, those of its replies that are known to be gone.
	passed map[int]int
}

// fill leaves out as many of an older run's replies to a request as a newer run has, since those are copies of them or replace them.
func (s *replyShelf) fill(sources []*Source) {
	type kind struct {
		request llm.Digest
		model   string
	}
	s.sorted, s.passed = nil, map[int]int{}
	newer := map[kind]int{}
	for _, source := range sources {
		own := map[kind]int{}
		s.sorted = append(s.sorted, slices.DeleteFunc(source.replies, func(r stockedReply) bool {
			k := kind{r.request, r.model}
			own[k]++
			return own[k] <= newer[k]
		})...)
		for k, count := range own {
			newer[k] = max(newer[k], count)
		}
		source.replies = nil
	}
	slices.SortStableFunc(s.sorted, byRequestAndLanes)
}

func (s *replyShelf) has(request llm.Digest) bool {
	_, found := slices.BinarySearchFunc(s.sorted, stockedReply{request: request}, byRequest)
	return found
}

// take gives a reply of one of the models: that of the same address, else one of the same lanes, else any. It may give nil.
func (s *replyShelf) take(at engine.Address, request llm.Digest, models []string) *stockedReply {
	wanted := stockedReply{request: request, lanes: lanesOf(at)}
	usable := func(r stockedReply) bool { return !r.void && !r.taken && slices.Contains(models, r.model) }
	give := func(r *stockedReply) *stockedReply {
		r.taken = true
		return r
	}

	from, _ := slices.BinarySearchFunc(s.sorted, wanted, byRequestAndLanes)
	to := from
	for to < len(s.sorted) && byRequestAndLanes(s.sorted[to], wanted) == 0 {
		to++
	}
	near := s.sorted[from:to]
	for _, isOwn := range []func(stockedReply) bool{
		func(r stockedReply) bool { return r.at == at },
		func(stockedReply) bool { return true },
	} {
		if i := slices.IndexFunc(near, func(r stockedReply) bool { return isOwn(r) && usable(r) }); i >= 0 {
			return give(&near[i])
		}
		if slices.ContainsFunc(near, func(r stockedReply) bool { return isOwn(r) && r.void }) {
			return nil
		}
	}

	first, _ := slices.BinarySearchFunc(s.sorted, wanted, byRequest)
	for i := first + s.passed[first]; i < len(s.sorted) && s.sorted[i].request == request; i++ {
		s.passed[first]++
		if usable(s.sorted[i]) {
			return give(&s.sorted[i])
		}
	}
	return nil
}

func (s *Stock) hasReply(request llm.Digest) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.replies.has(request)
}

// takeReply gives a reply to a request from one of the models, unless all are taken.
func (s *Stock) takeReply(at engine.Address, request llm.Digest, models []string) (llm.Reply, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	stocked := s.replies.take(at, request, models)
	if stocked == nil {
		return llm.Reply{}, false
	}
	replied, _, found := recalled[engine.Replied](stocked.source.past, stocked.at)
	return replied.Reply, found
}
