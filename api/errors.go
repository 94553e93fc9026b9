package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// ErrorCode says what kind of refusal an Error is.
type ErrorCode string

// The kinds of refusal.
const (
	CodeInvalid         ErrorCode = "invalid"
	CodeUnauthenticated ErrorCode = "unauthenticated"
	CodeTooMany         ErrorCode = "too_many"
	CodeForbidden       ErrorCode = "forbidden"
	CodeNotFound        ErrorCode = "not_found"
	CodeWrongMethod     ErrorCode = "wrong_method"
	CodeConflict        ErrorCode = "conflict"
	CodeTooLarge        ErrorCode = "too_large"
	CodeUnavailable     ErrorCode = "unavailable"
	CodeInternal        ErrorCode = "internal"
)

var statusByCode = map[ErrorCode]int{
	CodeInvalid:         http.StatusBadRequest,
	CodeUnauthenticated: http.StatusUnauthorized,
	CodeTooMany:         http.StatusTooManyRequests,
	CodeForbidden:       http.StatusForbidden,
	CodeNotFound:        http.StatusNotFound,
	CodeWrongMethod:     http.StatusMethodNotAllowed,
	CodeConflict:        http.StatusConflict,
	CodeTooLarge:        http.StatusRequestEntityTooLarge,
	CodeUnavailable:     http.StatusServiceUnavailable,
	CodeInternal:        http.StatusInternalServerError,
}

// Error is a refusal that a caller can act on.
type Error struct {
	Code ErrorCode `json:"code"`
	// Field is the part of the request at fault, such as stages[0].tasks.
	Field string `json:"field,omitempty"`
	// Message is for people, and its wording may change.
	Message string `json:"message"`
}

// ErrorBody is how /api/v1 sends an Error.
type ErrorBody struct {
	Error *Error `json:"error"`
}

func (e *Error) Error() string {
	if e.Field == "" {
		return e.Message
	}
	return e.Field + ": " + e.Message
}

// Status is the HTTP status that fits the refusal.
func (e *Error) Status() int { return statusByCode[e.Code] }

// ReadError returns the refusal in the body of a response, or nil if it holds none.
func ReadError(body io.Reader) error {
	var refusal ErrorBody
	if json.NewDecoder(body).Decode(&refusal) == nil && refusal.Error != nil {
		return refusal.Error
	}
	return nil
}

// Errorf builds a refusal that concerns the request as a whole.
func Errorf(code ErrorCode, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalid builds a refusal of one field.
func Invalid(field, format string, args ...any) error {
	return &Error{Code: CodeInvalid, Field: field, Message: fmt.Sprintf(format, args...)}
}

// AsError finds the refusal in err. Any other error is an internal fault.
func AsError(err error) *Error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal
	}
	return &Error{Code: CodeInternal, Message: err.Error()}
}

// Within puts the field of a refusal under prefix.
func Within(prefix string, err error) error {
	refusal, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	nested := *refusal
	nested.Field = prefix
	if refusal.Field != "" {
		nested.Field += "." + refusal.Field
	}
	return &nested
}
