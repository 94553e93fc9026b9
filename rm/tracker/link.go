package tracker

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
)

// lingerTime is how long a node has to take the last command and hang up. Hanging up first could discard that command.
const lingerTime = time.Second

// link is the outbox of one stream. The loop fills it and never waits for the node.
// It has a goroutine only while it sends, since the collector must scan each one's stack.
type link struct {
	stream nodepb.Stream
	cancel context.CancelCauseFunc

	mu      sync.Mutex
	outbox  []*nodepb.Command
	sending bool
}

func (l *link) Send(command *nodepb.Command) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.outbox = append(l.outbox, command); !l.sending {
		l.sending = true
		go l.flush()
	}
}

func (l *link) Close(cause error) { l.cancel(cause) }

func (l *link) flush() {
	for commands := l.take(); commands != nil; commands = l.take() {
		for _, command := range commands {
			if err := l.stream.Send(command); err != nil {
				l.cancel(err)
			}
			command.Recycle()
		}
	}
}

func (l *link) take() (commands []*nodepb.Command) {
	l.mu.Lock()
	defer l.mu.Unlock()
	commands, l.outbox = l.outbox, nil
	l.sending = commands != nil
	return commands
}

// end tells the node why, after the commands that are on their way.
func (l *link) end(cause error) {
	refused := slices.Contains([]api.ErrorCode{api.CodeInvalid, api.CodeForbidden, api.CodeConflict}, api.AsError(cause).Code)
	l.Send(&nodepb.Command{End: &nodepb.End{Message: cause.Error(), Refused: refused}})
	time.AfterFunc(lingerTime, l.stream.Close)
}
