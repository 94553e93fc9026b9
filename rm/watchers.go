package rm

import "sync"

// watchers wakes those who wait for an application to change.
type watchers struct {
	mu    sync.Mutex
	byApp map[uint32]map[chan struct{}]struct{}
}

// Watch returns a channel that holds a value after each durable change to the
// application. Watch first and read second, so that no change is missed.
func (m *Manager) Watch(app uint32) (changed <-chan struct{}, stop func()) {
	w, signal := &m.watchers, make(chan struct{}, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byApp == nil {
		w.byApp = map[uint32]map[chan struct{}]struct{}{}
	}
	if w.byApp[app] == nil {
		w.byApp[app] = map[chan struct{}]struct{}{}
	}
	w.byApp[app][signal] = struct{}{}
	return signal, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if delete(w.byApp[app], signal); len(w.byApp[app]) == 0 {
			delete(w.byApp, app)
		}
	}
}

func (w *watchers) notify(apps []uint32) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, app := range apps {
		for signal := range w.byApp[app] {
			select {
			case signal <- struct{}{}:
			default:
			}
		}
	}
}
