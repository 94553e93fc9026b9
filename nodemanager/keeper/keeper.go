// Package keeper is the one process on each node that outlives the agent. It
// spawns and reaps containers, owns their output and writes their exits to disk.
package keeper

import (
	"bufio"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/nodemanager/keeper/keeperpb"
)

// How a keeper is started.
const (
	processName = "heddle-keeper"
	listenerFD  = 3
	lockFD      = 4
	// firstAgentWait is how long a new keeper waits for the agent that started it.
	firstAgentWait = 10 * time.Second
)

// RunIfKeeper takes the process over if it was started as a keeper. Every program that hosts an agent calls it first.
func RunIfKeeper() {
	if len(os.Args) != 2 || os.Args[0] != processName {
		return
	}
	if err := run(Layout(os.Args[1])); err != nil {
		slog.Error("the keeper failed", "cause", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// keeper's fields belong to the goroutine in serve.
type keeper struct {
	layout  Layout
	running map[api.ContainerID]*container
	// exits holds those that the ResourceManager has not yet stored.
	exits    map[api.ContainerID]*nodepb.Exit
	exited   chan *nodepb.Exit
	stopping bool

	// agent and orders are nil while no agent is attached.
	agent  net.Conn
	orders chan *keeperpb.Order
}

func run(layout Layout) error {
	syscall.CloseOnExec(lockFD)
	inherited := os.NewFile(listenerFD, "listener")
	listener, err := net.FileListener(inherited)
	if err != nil {
		return err
	}
	if err := inherited.Close(); err != nil {
		return err
	}
	k := &keeper{layout: layout, running: map[api.ContainerID]*container{}, exited: make(chan *nodepb.Exit, 256)}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT)
	if k.exits, err = recoverExits(layout); err != nil {
		return err
	}
	agents := make(chan net.Conn)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			agents <- conn
		}
	}()
	select {
	case conn := <-agents:
		k.attach(conn)
		k.serve(agents, signals)
	case <-signals:
	case <-time.After(firstAgentWait):
	}
	return nil
}

// serve ends when nothing runs and there is no agent, or none to be kept.
func (k *keeper) serve(agents <-chan net.Conn, signals <-chan os.Signal) {
	for len(k.running) > 0 || k.agent != nil && !k.stopping {
		// The next agent waits until the last one's orders are all obeyed, so its full state includes them.
		nextAgent := agents
		if k.agent != nil {
			nextAgent = nil
		}
		select {
		case conn := <-nextAgent:
			k.attach(conn)
		case order, open := <-k.orders:
			if open {
				k.obey(order)
			} else {
				_ = k.agent.Close()
				k.agent, k.orders = nil, nil
			}
		case exit := <-k.exited:
			k.report(exit)
		case <-signals:
			k.stop()
		}
	}
}

func (k *keeper) attach(conn net.Conn) {
	orders := make(chan *keeperpb.Order)
	k.agent, k.orders = conn, orders
	go func() {
		defer close(orders)
		for reader := bufio.NewReader(conn); ; {
			order := &keeperpb.Order{}
			if readMessage(reader, order) != nil {
				return
			}
			orders <- order
		}
	}()
	state := &nodepb.Report{}
	for _, c := range k.running {
		state.Running = append(state.Running, c.Id)
	}
	for _, exit := range k.exits {
		state.Exits = append(state.Exits, exit)
	}
	k.send(state)
}

// send drops a report that cannot be delivered: the next agent gets the full state.
func (k *keeper) send(report *nodepb.Report) {
	if k.agent != nil {
		_ = writeMessage(k.agent, report)
	}
}

// report passes on an exit, with any others that are ready.
func (k *keeper) report(first *nodepb.Exit) {
	report := &nodepb.Report{Exits: []*nodepb.Exit{first}}
	for range len(k.exited) {
		report.Exits = append(report.Exits, <-k.exited)
	}
	for _, exit := range report.Exits {
		delete(k.running, exit.Id.Value())
		k.exits[exit.Id.Value()] = exit
	}
	k.send(report)
}

func (k *keeper) obey(order *keeperpb.Order) {
	for _, start := range order.Start {
		if id := start.Id.Value(); k.running[id] == nil && k.exits[id] == nil && !k.stopping {
			c := newContainer(k.layout, start)
			k.running[id] = c
			go func() { k.exited <- c.run() }()
		}
	}
	for _, id := range order.Kill {
		if c := k.running[id.Value()]; c != nil {
			c.end(errKilled)
		}
	}
	for _, wire := range order.Forget {
		if id := wire.Value(); k.exits[id] != nil {
			delete(k.exits, id)
			_ = os.Remove(k.layout.state(id)) // at worst the exit is reported again
		}
	}
	if order.Stop {
		k.stop()
	}
}

func (k *keeper) stop() {
	k.stopping = true
	for _, c := range k.running {
		c.end(errShutdown)
	}
}
