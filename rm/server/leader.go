package server

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm"
	"github.com/heddle-rm/heddle/rm/logs"
	"github.com/heddle-rm/heddle/rm/machine"
	"github.com/heddle-rm/heddle/rm/replica"
	"github.com/heddle-rm/heddle/schedulers"
)

// Leader is the server for one term: a state machine that has recovered from the store, and all that is served from it.
type Leader struct {
	*Server
	Manager *rm.Manager
	term    *replica.Term
	// tokens is nil on one host.
	tokens  *rm.Tokens
	toNodes *auth.NodeClient
	logs    *logs.Service
	pages   Pages
}

// newLeader is the same after a restart as after a failover.
func (s *Server) newLeader(term *replica.Term) (_ *Leader, err error) {
	l, options := &Leader{Server: s, term: term, toNodes: auth.NewNodeClient(s.certificates)}, schedulers.NewOptions(s.refreshed.Scheduler)
	defer func() {
		if err != nil {
			term.End()
		}
	}()
	setup, err := term.Setup()
	if err != nil {
		return nil, err
	}
	queues, err := rm.OpenQueueFile(options, setup.QueueFile, term.Shared())
	if err != nil {
		return nil, err
	}
	if s.authority != nil {
		l.tokens = rm.NewTokens(s.authority, setup.Tokens)
		l.tokens.ClientAddresses = s.clientAddresses
	}
	l.Manager, err = rm.New(term, rm.Config{
		Machine: machine.Config{Options: options, NodeExpiry: s.own.NodeExpiry, MasterExpiry: s.own.MasterExpiry, MaxUserApps: int(s.own.MaxUserApps), Shared: term.Shared()},
		Queues:  queues, Tokens: l.tokens, Secrets: setup.Secrets, Group: s.group, Trail: s.trail, IncludeFile: s.own.IncludeFile, ExcludeFile: s.own.ExcludeFile,
		Blobs: s.group.Files(), FileRetention: s.own.Retention, MaxAttempts: s.own.MaxAttempts, Settings: s.refreshed, Reread: s.options.Reread,
	})
	if err != nil {
		return nil, err
	}
	l.logs = logs.New(l.Manager, l.toNodes, s.settings.SharedLogDir)
	l.pages = s.options.Pages(l.Manager, l.logs)
	return l, nil
}

// serve returns an error only if the store cannot be read back.
func (l *Leader) serve(daemon context.Context) error {
	defer context.AfterFunc(daemon, l.term.End)()
	defer l.term.End()
	ctx := l.term.Context()
	streams := l.streamServer(ctx)
	defer streams.Close()
	go func() { _ = streams.Serve(l.nodes.until(ctx)) }() // it ends with ctx
	l.serveHTTP(ctx, l.pagesServer(), l.web)
	l.serveHTTP(ctx, l.proxyServer(), l.proxy)
	l.serveHadoop(ctx)
	if l.term.Shared() {
		slog.Info("this member now leads")
		go l.summonNodes(ctx)
	}
	err := l.Manager.Run(ctx)
	if l.refreshed = l.Manager.Settings(); daemon.Err() == nil {
		slog.Warn("this member no longer leads", "cause", context.Cause(ctx))
	}
	return err
}

// summonNodes calls those that have not come by themselves. A node cannot tell a leader that hangs from one that has nothing to say.
func (l *Leader) summonNodes(ctx context.Context) {
	const atOnce, firstPause, longestPause = 128, 100 * time.Millisecond, 30 * time.Second
	for pause := firstPause; ctx.Err() == nil; pause = min(2*pause, longestPause) {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
		absent, _ := l.Manager.Absentees(ctx) // it fails only with the term
		summons, _ := json.Marshal(api.Summons{URL: l.URL(), Epoch: absent.Epoch})
		var calls errgroup.Group
		calls.SetLimit(atOnce)
		for _, n := range absent.Nodes {
			calls.Go(func() error { l.summon(ctx, n, summons); return nil })
		}
		_ = calls.Wait()
	}
}

// summon has no use for the answer: a node that does not come is called again.
func (l *Leader) summon(ctx context.Context, n machine.Absentee, summons []byte) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, api.SummonsPath, bytes.NewReader(summons))
	if err != nil {
		return
	}
	request.Close = true
	if response, err := l.toNodes.Do(request, n.ID, n.Address); err == nil {
		_ = response.Body.Close()
	}
}
