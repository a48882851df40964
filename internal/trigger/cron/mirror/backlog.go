package mirror

import "sync"

// maxBacklog is how many jobs are looked up one by one, before all are read instead.
const maxBacklog = 256

// backlog is the jobs whose line in the state file is out of date.
type backlog struct {
	mu  sync.Mutex
	all bool
	ids map[string]bool
}

func (b *backlog) add(id string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.all || len(b.ids) == maxBacklog:
		b.all, b.ids = true, nil
	case b.ids == nil:
		b.ids = map[string]bool{id: true}
	default:
		b.ids[id] = true
	}
}

func (b *backlog) addAll() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.all, b.ids = true, nil
}

func (b *backlog) empty() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return !b.all && b.ids == nil
}

// take empties the backlog.
func (b *backlog) take() (ids map[string]bool, all bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	ids, all, b.ids, b.all = b.ids, b.all, nil, false
	return ids, all
}
