package host

import (
	"encoding/json"
	"math/rand/v2"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
)

type settingKey struct {
	need    chains.Needs
	workDir string
}

type storedSetting struct {
	engine.Setting
	digest string
}

func (l *localLane) Begin(at engine.Address, need chains.Needs) (engine.Setting, error) {
	began, _, found := recalled[journal.Began](l.Past, at)
	if found && !l.Past.retried[at] {
		setting, err := l.Past.setting(began.Setting)
		return timed(setting, l.Started, began), err
	}
	if err := l.stopped(); err != nil {
		return engine.Setting{}, err
	}
	current, err := l.currentSetting(need &^ chains.NeedClock)
	if err != nil {
		if stopped := l.stopped(); stopped != nil {
			err = stopped
		}
		return engine.Setting{}, err
	}
	if found {
		// The fix for a failed step is often another model or another toolset.
		old, err := l.Past.setting(began.Setting)
		if err != nil {
			return old, err
		}
		old.Settings, old.Tools, old.Instructions = current.Settings, current.Tools, current.Instructions
		if current, err = l.store(old); err != nil {
			return old, err
		}
	} else if need&chains.NeedClock != 0 {
		began.Now, began.Seed = time.Now().Round(0), rand.Uint64()
	}
	began.At, began.Setting = at, current.digest
	return timed(current.Setting, l.Started, began), l.Log.Add(began)
}

// timed gives the step's time in the zone that the run started in, wherever it is now.
func timed(setting engine.Setting, started time.Time, began journal.Began) engine.Setting {
	setting.Started, setting.Now, setting.Seed = started, began.Now.In(started.Location()), began.Seed
	return setting
}

// currentSetting looks things up once a pass, so a file changed in mid-turn applies from the next.
func (l *localLane) currentSetting(need chains.Needs) (storedSetting, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := settingKey{need: need}
	if need&chains.NeedProject != 0 {
		key.workDir = l.Effects.WorkDir()
	}
	if known, ok := l.settings[key]; ok {
		return known, nil
	}
	setting, err := l.Effects.Setting(l.ctx, need, l.Log.NoticeOnce)
	if err != nil {
		return storedSetting{}, err
	}
	stored, err := l.store(setting)
	if err == nil {
		l.settings[key] = stored
	}
	return stored, err
}

func (l *localLane) store(setting engine.Setting) (storedSetting, error) {
	digest, err := l.Log.blob(setting)
	return storedSetting{setting, digest}, err
}

func (p *Past) setting(digest string) (setting engine.Setting, err error) {
	if known, ok := p.settings.Load(digest); ok {
		return known.(engine.Setting), nil
	}
	data, err := p.journal.Blob(digest)
	if err == nil {
		err = json.Unmarshal(data, &setting)
	}
	if err != nil {
		return setting, storageFailed(err)
	}
	p.settings.Store(digest, setting)
	return setting, nil
}
