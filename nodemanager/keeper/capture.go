package keeper

import (
	"errors"
	"io"
	"os"
	"time"

	"github.com/heddle-rm/heddle/api"
)

// drainTime bounds the wait for a stream that a process outside the container's group holds open.
const drainTime = time.Second

// capture copies one of a container's streams to its file. The container gets a
// pipe and not the file, which "> /dev/stdout" would truncate.
type capture struct {
	input, output *os.File
	path          string
	copied        chan error
}

func (c *container) capture(stream api.Stream) (*capture, error) {
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p := &capture{input: input, output: output, path: c.layout.Log(c.id, stream), copied: make(chan error, 1)}
	if c.Account != nil {
		// Opening /dev/stdout checks the pipe's owner.
		err = input.Chown(int(c.Account.Uid), int(c.Account.Gid))
	}
	go func() {
		err := errors.Join(err, p.copy())
		_, _ = io.Copy(io.Discard, output) // after a fault, the container must still not block
		p.copied <- err
	}()
	return p, nil
}

// copy makes neither a file nor a buffer until there is output, since many tasks have none.
func (p *capture) copy() error {
	first := make([]byte, 512)
	n, _ := p.output.Read(first)
	if n == 0 {
		return nil
	}
	file, err := os.OpenFile(p.path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if _, err = file.Write(first[:n]); err == nil {
		if _, err = io.Copy(file, p.output); errors.Is(err, os.ErrDeadlineExceeded) {
			err = nil
		}
	}
	return errors.Join(err, file.Close())
}

// finish returns the length of the file once the stream has ended.
func (p *capture) finish() (bytes int64, err error) {
	_ = p.input.Close()
	select {
	case err = <-p.copied:
	case <-time.After(drainTime):
		// Copying may be slow and not stuck, so what the pipe holds gets as long again.
		_ = p.output.SetReadDeadline(time.Now().Add(drainTime))
		err = <-p.copied
	}
	_ = p.output.Close()
	if info, missing := os.Stat(p.path); missing == nil {
		bytes = info.Size()
	}
	return bytes, err
}
