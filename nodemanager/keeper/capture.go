package keeper

import (
	"errors"
	"io"
	"os"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/logfile"
)

// drainTime bounds the wait for a stream that a process outside the container holds open.
const drainTime = 5 * time.Second

// capture copies one of a container's streams to its files. The container gets a
// pipe and not a file, which "> /dev/stdout" would truncate, and which nothing could cap.
type capture struct {
	input, output *os.File
	log           *logfile.Writer
	copied        chan error
}

func (c *container) capture(stream api.Stream) (*capture, error) {
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p := &capture{input: input, output: output, log: logfile.NewWriter(c.layout.Log(c.id, stream), c.LogCapBytes), copied: make(chan error, 1)}
	if account := c.Dossier.Account; account != nil {
		// Opening /dev/stdout checks the pipe's owner.
		err = input.Chown(int(account.Uid), int(account.Gid))
	}
	go func() {
		fault := errors.Join(err, p.copy(), p.log.Close())
		if fault != nil {
			_, _ = io.Copy(io.Discard, output) // the container must still not block
		}
		p.copied <- fault
	}()
	return p, nil
}

// copy makes no buffer until there is output, since many tasks have none.
func (p *capture) copy() error {
	first := make([]byte, 512)
	n, _ := p.output.Read(first)
	if n == 0 {
		return nil
	}
	_, err := p.log.Write(first[:n])
	if err == nil {
		_, err = io.Copy(p.log, p.output)
	}
	return err
}

// finish returns the length of the stream once it has ended.
func (p *capture) finish() (bytes int64, err error) {
	_ = p.input.Close()
	_ = p.output.SetReadDeadline(time.Now().Add(drainTime))
	err = <-p.copied
	_ = p.output.Close()
	return p.log.Written(), err
}
