package chaintest

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/schemas"
)

// A route leads to a task through the tasks around it, as "each[1]/judge" does.
type route []segment

type segment struct{ task, lane string }

func parseRoute(key string) (r route) {
	unescape := func(text string) string {
		if plain, err := url.PathUnescape(text); err == nil {
			return plain
		}
		return text
	}
	for part := range strings.SplitSeq(key, "/") {
		task, lane, _ := strings.Cut(part, "[")
		r = append(r, segment{unescape(task), unescape(strings.TrimSuffix(lane, "]"))})
	}
	return r
}

func (r route) String() string {
	escape := func(name string) string {
		for _, mark := range "%/[" {
			name = strings.ReplaceAll(name, string(mark), fmt.Sprintf("%%%X", mark))
		}
		return name
	}
	parts := make([]string, len(r))
	for i, s := range r {
		if parts[i] = escape(s.task); s.lane != "" {
			parts[i] += "[" + escape(s.lane) + "]"
		}
	}
	return strings.Join(parts, "/")
}

// fit says how closely a key names a place: 0 if it does not, and more for each lane and task that it gives.
func (r route) fit(place route) (score int) {
	if len(r) > len(place) {
		return 0
	}
	for i, at := range place[len(place)-len(r):] {
		switch {
		case r[i].task != at.task, r[i].lane != "" && r[i].lane != at.lane:
			return 0
		case r[i].lane != "":
			score += len(place)
		}
		score++
	}
	return score
}

// A keyIndex finds the key that names a place most closely. Keys are filed by
// their task and innermost lane, so that one key for each lane of a batch stays cheap.
type keyIndex map[segment][]indexedKey

type indexedKey struct {
	key   string
	route route
}

func indexKeys(keys []string) keyIndex {
	index := keyIndex{}
	for _, key := range keys {
		r := parseRoute(key)
		under := segment{task: r[len(r)-1].task}
		for _, s := range r {
			if s.lane != "" {
				under.lane = s.lane
			}
		}
		index[under] = append(index[under], indexedKey{key, r})
	}
	return index
}

func (x keyIndex) closest(place route) (key string, found bool) {
	best := 0
	for _, s := range append(route{{}}, place...) {
		for _, candidate := range x[segment{place[len(place)-1].task, s.lane}] {
			if score := candidate.route.fit(place); score > best {
				key, best = candidate.key, score
			}
		}
	}
	return key, best > 0
}

// inside lists the tasks that a task runs in a lane, or in any if that is "". It is empty if there is no such lane.
func inside(task *chains.Task, lane string) (tasks []*chains.Task) {
	n, err := strconv.Atoi(lane)
	if task.Body != nil && (lane == "" || task.Handler == chains.Map && err == nil && n >= 0) {
		return task.Body.Tasks
	}
	for _, l := range task.Lanes {
		if lane == "" || lane == l.Name {
			tasks = append(tasks, l.Body.Tasks...)
		}
	}
	return tasks
}

// follow returns the tasks of the body that a key leads into, or why the key names nothing.
func follow(graph *chains.Graph, key string, among []*chains.Task) (body []*chains.Task, err error) {
	owner := "the chain"
	for _, s := range parseRoute(key) {
		if err := findTask(s.task, among, owner); err != nil {
			return nil, err
		}
		body = nil
		for _, task := range among {
			if task.ID == s.task {
				body = slices.Concat(body, inside(task, s.lane), agentTasks(graph, task, s.lane))
			}
		}
		if s.lane != "" && body == nil {
			return nil, fmt.Errorf("%q has no lane %q", s.task, s.lane)
		}
		among, owner = body, strconv.Quote(s.task)
	}
	return body, nil
}

func findTask(id string, among []*chains.Task, owner string) error {
	if slices.ContainsFunc(among, func(task *chains.Task) bool { return task.ID == id }) {
		return nil
	}
	ids := make([]string, len(among))
	for i, task := range among {
		ids[i] = task.ID
	}
	if hint := schemas.Suggest(id, ids); hint != "" {
		return fmt.Errorf("%s has no task %q; %s", owner, id, hint)
	}
	return fmt.Errorf("%s has no task %q", owner, id)
}
