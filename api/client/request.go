package client

import (
	"bytes"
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
	body         []byte
	key          string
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
	target := c.base.JoinPath("/api/v1", r.path)
	target.RawQuery = query.Encode()
	httpRequest, err := http.NewRequestWithContext(ctx, r.method, target.String(), bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	if r.body != nil {
		httpRequest.Header.Set("Content-Type", "application/json")
	}
	if r.key != "" {
		httpRequest.Header.Set("Idempotency-Key", r.key)
	}
	response, err := c.http.Do(httpRequest)
	if err != nil {
		return nil, &UnreachableError{c.Address(), errors.Unwrap(err)}
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	var refusal api.ErrorBody
	if json.NewDecoder(response.Body).Decode(&refusal) != nil || refusal.Error == nil {
		return nil, fmt.Errorf("%s answered %s, and does not look like a Heddle ResourceManager", c.Address(), response.Status)
	}
	return nil, refusal.Error
}

func decode[T any](ctx context.Context, c *Client, r request) (result T, err error) {
	body, err := c.send(ctx, r)
	if err != nil {
		return result, err
	}
	defer body.Close()
	text, err := io.ReadAll(body)
	if err != nil {
		return result, &UnreachableError{c.Address(), err}
	}
	if err := json.Unmarshal(text, &result); err != nil {
		return result, fmt.Errorf("%s does not look like a Heddle ResourceManager: %w", c.Address(), err)
	}
	return result, nil
}
