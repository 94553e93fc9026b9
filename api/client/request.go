package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/heddle-rm/heddle/api"
)

type request struct {
	// method is GET when empty.
	method, path string
	query        url.Values
	// value is sent as JSON, or else content as it is.
	value   json.Marshaler
	content io.Reader
	key     string
	// prefix is /api/v1 when empty. authorization, if set, replaces the client's own.
	prefix, authorization string
}

// send returns the body of a successful response.
func (c *Client) send(ctx context.Context, r request) (io.ReadCloser, error) {
	query := url.Values{}
	for name, values := range r.query {
		if len(values) > 0 && values[0] != "" {
			query[name] = values
		}
	}
	if c.user != "" {
		query.Set("user.name", c.user)
	}
	if r.value != nil {
		text, err := r.value.MarshalJSON()
		if err != nil {
			return nil, err
		}
		r.content = bytes.NewReader(text)
	}
	if closer, closes := r.content.(io.Closer); closes {
		defer closer.Close() // a pipe's writer waits for that
	}
	sent := &watchedReader{Reader: r.content}
	response, err := c.exchange(ctx, func(ctx context.Context, member url.URL) *http.Request {
		if sent = sent.again(); sent == nil {
			return nil
		}
		target := member.JoinPath(cmp.Or(r.prefix, "/api/v1"), r.path)
		target.RawQuery = query.Encode()
		return r.build(ctx, target, sent)
	})
	if err != nil {
		return nil, err
	} else if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	return nil, refusalIn(response, c.members.leader())
}

func (r *request) build(ctx context.Context, target *url.URL, content *watchedReader) *http.Request {
	built := (&http.Request{Method: cmp.Or(r.method, http.MethodGet), URL: target, Header: http.Header{}}).WithContext(ctx)
	if built.URL.Path = "/" + strings.TrimPrefix(target.Path, "/"); target.RawPath != "" {
		built.URL.RawPath = "/" + strings.TrimPrefix(target.RawPath, "/")
	}
	if content.Reader != nil {
		built.Body = content
	}
	if known, isSized := content.Reader.(*io.SectionReader); isSized && known.Size() > 0 {
		built.ContentLength = known.Size()
	}
	for name, value := range map[string]string{"Idempotency-Key": r.key, "Authorization": r.authorization} {
		if value != "" {
			built.Header.Set(name, value)
		}
	}
	if r.value != nil {
		built.Header.Set("Content-Type", "application/json")
	}
	return built
}

// watchedReader is a request's content for one try.
type watchedReader struct {
	io.Reader
	// state goes from unread to either read or withdrawn.
	state atomic.Int32
}

const (
	unread = iota
	read
	withdrawn
)

func (w *watchedReader) Read(data []byte) (int, error) {
	if w.state.CompareAndSwap(unread, read); w.state.Load() == withdrawn {
		return 0, io.ErrClosedPipe
	}
	return w.Reader.Read(data)
}

func (w *watchedReader) Close() error { return nil }

// again returns the content from its start, or nil if that is gone.
func (w *watchedReader) again() *watchedReader {
	if whole, isWhole := w.Reader.(interface {
		io.ReaderAt
		Size() int64
	}); isWhole {
		return &watchedReader{Reader: io.NewSectionReader(whole, 0, whole.Size())}
	} else if w.state.CompareAndSwap(unread, withdrawn) {
		return &watchedReader{Reader: w.Reader}
	}
	return nil
}

func refusalIn(response *http.Response, member url.URL) error {
	switch refusal := api.ReadError(response.Body); {
	case refusal != nil:
		return refusal
	case response.StatusCode == http.StatusBadRequest && member.Scheme == "http":
		return fmt.Errorf("%s answered %s; if 'heddle init' made that cluster, its address is https://%s", member.String(), response.Status, member.Host)
	default:
		return fmt.Errorf("%s answered %s, and does not look like a Heddle ResourceManager", member.String(), response.Status)
	}
}

func decode[T any](ctx context.Context, c *Client, r request) (result T, err error) {
	response, err := c.send(ctx, r)
	if err != nil {
		return result, err
	}
	defer response.Close()
	text, err := io.ReadAll(response)
	if err != nil {
		return result, err
	}
	if err := json.Unmarshal(text, &result); err != nil {
		return result, fmt.Errorf("%s does not look like a Heddle ResourceManager: %w", c.Address(), err)
	}
	return result, nil
}

type jsonValue[T any] struct{ value T }

func (v jsonValue[T]) MarshalJSON() ([]byte, error) { return json.Marshal(v.value) }

func post[T any](path string, value T) request {
	return request{method: http.MethodPost, path: path, value: jsonValue[T]{value}}
}

// body is a response whose breaking off counts as the ResourceManager being unreachable.
type body struct {
	io.ReadCloser
	address string
	release func()
}

func (b body) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}

func (b body) Read(data []byte) (int, error) {
	n, err := b.ReadCloser.Read(data)
	if err != nil && !errors.Is(err, io.EOF) {
		err = &UnreachableError{b.address, err}
	}
	return n, err
}
