package shell

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/catena/catena/engine/tools"
)

const (
	maxRunningJobs = 8
	maxKeptJobs    = 32
)

// Jobs is one session's background commands. The zero value has none.
type Jobs struct {
	// Variables are as in a [tools.Env].
	Variables []string

	mu     sync.Mutex
	jobs   []*job // oldest first
	lastID int
	closed bool
}

// Start implements [tools.Jobs].
func (js *Jobs) Start(words, without []string, dir, stdin string, limit time.Duration) (int, error) {
	js.mu.Lock()
	defer js.mu.Unlock()
	if js.closed {
		return 0, errors.New("the session is closed")
	}
	if running := js.running(); len(running) >= maxRunningJobs {
		return 0, fmt.Errorf("the limit of %d background jobs is reached; stop one of %v first", maxRunningJobs, running)
	}
	j, err := startJob(js.lastID+1, words, js.Variables, without, dir, stdin, limit)
	if err != nil {
		return 0, err
	}
	if len(js.jobs) == maxKeptJobs {
		oldest := slices.IndexFunc(js.jobs, (*job).ended)
		js.jobs = slices.Delete(js.jobs, oldest, oldest+1)
	}
	js.lastID, js.jobs = j.id, append(js.jobs, j)
	return j.id, nil
}

func (js *Jobs) running() (ids []int) {
	for _, j := range js.jobs {
		if !j.ended() {
			ids = append(ids, j.id)
		}
	}
	return ids
}

func (js *Jobs) find(id int) (*job, error) {
	js.mu.Lock()
	defer js.mu.Unlock()
	if i := slices.IndexFunc(js.jobs, func(j *job) bool { return j.id == id }); i >= 0 {
		return js.jobs[i], nil
	}
	if running := js.running(); running != nil {
		return nil, fmt.Errorf("there is no job %d; those that run are %v", id, running)
	}
	return nil, fmt.Errorf("there is no job %d, and none is running; jobs end when Catena does, so start it again", id)
}

// Read implements [tools.Jobs].
func (js *Jobs) Read(ctx context.Context, id int, wait time.Duration, maxBytes int) (tools.CommandResult, error) {
	j, err := js.find(id)
	if err != nil {
		return tools.CommandResult{}, err
	}
	if err := j.await(ctx, wait); err != nil {
		return tools.CommandResult{}, err
	}
	return j.take(maxBytes), nil
}

// Stop implements [tools.Jobs].
func (js *Jobs) Stop(id int) error {
	j, err := js.find(id)
	if err == nil {
		j.stop()
		<-j.done
	}
	return err
}

// Close stops every job and waits for it.
func (js *Jobs) Close() {
	js.mu.Lock()
	defer js.mu.Unlock()
	js.closed = true
	for _, j := range js.jobs {
		j.stop()
	}
	for _, j := range js.jobs {
		<-j.done
	}
}
