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
	target := c.base.JoinPath(cmp.Or(r.prefix, "/api/v1"), r.path)
	target.RawQuery = query.Encode()
	if r.value != nil {
		text, err := r.value.MarshalJSON()
		if err != nil {
			return nil, err
		}
		r.content = bytes.NewReader(text)
	}
	httpRequest, err := http.NewRequestWithContext(ctx, r.method, target.String(), r.content)
	if err != nil {
		return nil, err
	}
	if r.value != nil {
		httpRequest.Header.Set("Content-Type", "application/json")
	}
	if r.key != "" {
		httpRequest.Header.Set("Idempotency-Key", r.key)
	}
	if r.authorization != "" {
		httpRequest.Header.Set("Authorization", r.authorization)
	}
	response, err := c.http.Do(httpRequest)
	if err != nil {
		return nil, &UnreachableError{c.Address(), errors.Unwrap(err)}
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return body{response.Body, c}, nil
	}
	defer response.Body.Close()
	var refusal api.ErrorBody
	if json.NewDecoder(response.Body).Decode(&refusal) != nil || refusal.Error == nil {
		if response.StatusCode == http.StatusBadRequest && !c.Secure() {
			return nil, fmt.Errorf("%s answered %s; if 'heddle init' made that cluster, its address is https://%s", c.Address(), response.Status, c.base.Host)
		}
		return nil, fmt.Errorf("%s answered %s, and does not look like a Heddle ResourceManager", c.Address(), response.Status)
	}
	return nil, refusal.Error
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
	client *Client
}

func (b body) Read(data []byte) (int, error) {
	n, err := b.ReadCloser.Read(data)
	if err != nil && !errors.Is(err, io.EOF) {
		err = &UnreachableError{b.client.Address(), err}
	}
	return n, err
}
