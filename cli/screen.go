package cli

import (
	"fmt"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

// screen keeps a few lines of status at the foot of the terminal, below whatever else is written.
var screen statusScreen

type statusScreen struct {
	mu     sync.Mutex
	status []string
	// drawn counts the lines of status that are on the terminal now.
	drawn int
	// midLine says that output has stopped inside a line, which status must not be written into.
	midLine, closed bool
}

func (s *statusScreen) erase() {
	if s.drawn > 0 {
		fmt.Fprintf(os.Stderr, "\x1b[%dA\x1b[J", s.drawn)
		s.drawn = 0
	}
}

func (s *statusScreen) draw() {
	width, height, err := term.GetSize(int(os.Stderr.Fd()))
	if s.midLine || s.closed || len(s.status) == 0 || err != nil {
		return
	}
	if width < 2 || height < 2 {
		width, height = 80, 24
	}
	var text strings.Builder
	for _, line := range s.status[:min(len(s.status), height-1)] {
		runes := []rune(line)
		text.WriteString(string(runes[:min(len(runes), width-1)]) + "\n") // a line that wrapped could not be erased
		s.drawn++
	}
	fmt.Fprint(os.Stderr, text.String())
}

func (s *statusScreen) show(status []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	s.status = status
	s.draw()
}

func (s *statusScreen) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	s.closed = true
}

func (s *statusScreen) write(file *os.File, data []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(data) == 0 {
		return nil
	}
	s.erase()
	_, err := file.Write(data)
	if IsTerminal(file) {
		s.midLine = data[len(data)-1] != '\n'
	}
	s.draw()
	return err
}
