package awssim

import (
	"errors"
	"fmt"
	"net/http"
)

// apiError is an error as AWS reports it.
type apiError struct {
	code, message string
}

func (e *apiError) Error() string { return e.code + ": " + e.message }

func (e *apiError) status() int {
	switch e.code {
	case "InternalError", "InternalFailure", "InternalServerError", "InsufficientInstanceCapacity":
		return http.StatusInternalServerError
	case "RequestLimitExceeded", "Unavailable", "ServiceUnavailable":
		return http.StatusServiceUnavailable
	case "UnauthorizedOperation", "AccessDenied", "AccessDeniedException":
		return http.StatusForbidden
	case "AuthFailure":
		return http.StatusUnauthorized
	case "NoSuchEntity", "ResourceNotFoundException":
		return http.StatusNotFound
	case "DryRunOperation":
		return http.StatusPreconditionFailed
	default:
		return http.StatusBadRequest
	}
}

func asAPIError(err error) *apiError {
	if known, ok := errors.AsType[*apiError](err); ok {
		return known
	}
	return &apiError{"InternalError", err.Error()}
}

func fail(code, format string, args ...any) error {
	return &apiError{code, fmt.Sprintf(format, args...)}
}

func invalidValue(format string, args ...any) error {
	return fail("InvalidParameterValue", format, args...)
}

func invalidCombination(format string, args ...any) error {
	return fail("InvalidParameterCombination", format, args...)
}

func missing(parameter string) error {
	return fail("MissingParameter", "The request must contain the parameter %s.", parameter)
}

func throttled() error { return fail("RequestLimitExceeded", "Request limit exceeded.") }

// notSimulated refuses what AWS would accept, rather than pretend to honour it.
func notSimulated(what string) error {
	return fail("UnsupportedOperation", "The sandbox does not simulate %s.", what)
}
