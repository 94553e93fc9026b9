// Package trail is the audit log: who changed what, and each refusal, as a JSON object a line.
package trail

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	"gopkg.in/natefinch/lumberjack.v2"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/auth"
)

const (
	fileMB, olderFiles = 100, 9
	// Anyone can be refused, so past this pace refusals are only counted, and cannot push the rest out.
	refusalsPerSecond, refusalBurst = 10, 2000
	longestText                     = 500
)

// Log is an open audit log. A nil one records nothing.
type Log struct {
	file     *lumberjack.Logger
	lines    slog.Handler
	complain rate.Sometimes
	pace     *rate.Limiter
	unlogged atomic.Int64
}

// Open appends to a file, which it rotates.
func Open(path string) *Log {
	file := &lumberjack.Logger{Filename: path, MaxSize: fileMB, MaxBackups: olderFiles}
	return &Log{file: file, pace: rate.NewLimiter(refusalsPerSecond, refusalBurst), complain: rate.Sometimes{Interval: time.Minute}, lines: slog.NewJSONHandler(file, &slog.HandlerOptions{
		ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			if attr.Key == slog.MessageKey {
				attr.Key = "action"
			} else if attr.Key == slog.LevelKey || attr.Value.String() == "" {
				return slog.Attr{}
			}
			return attr
		}})}
}

// Record notes an action on a subject, which was refused if there is an error.
func (l *Log) Record(caller auth.Caller, action, subject string, err error) {
	if l == nil {
		return
	}
	clip := func(text string) string { return auth.WithoutSecrets(text[:min(len(text), longestText)]) }
	attrs := []slog.Attr{slog.String("subject", clip(subject)), slog.String("user", caller.User), slog.String("by", caller.Actor),
		slog.String("token", caller.Token), slog.String("from", caller.From)}
	if err != nil {
		if !l.pace.Allow() {
			l.unlogged.Add(1)
			return
		}
		// The message of a bad request may quote its content, which may be secret.
		refusal := api.AsError(err)
		if attrs = append(attrs, slog.String("refused", string(refusal.Code))); refusal.Code != api.CodeInvalid {
			attrs = append(attrs, slog.String("cause", clip(refusal.Message)))
		}
	}
	if count := l.unlogged.Swap(0); count > 0 {
		attrs = append(attrs, slog.Int64("refusals_not_logged", count))
	}
	line := slog.NewRecord(time.Now(), slog.LevelInfo, clip(action), 0)
	line.AddAttrs(attrs...)
	if err := l.lines.Handle(context.Background(), line); err != nil {
		_ = l.file.Close() // the next line opens it anew
		l.complain.Do(func() { slog.Error("the audit log is losing lines", "cause", err) })
	}
}

// Close closes the file.
func (l *Log) Close() error { return l.file.Close() }
