package process

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"time"
)

// FreeAddresses returns n loopback addresses on which a child can listen. The ports lie below the range that the
// kernel hands out, so no outgoing connection takes one before the child does, or while it restarts.
func FreeAddresses(n int) ([]string, error) {
	const first, count = 12000, 20000
	var addresses []string
	for _, offset := range rand.Perm(count) {
		if address := fmt.Sprintf("127.0.0.1:%d", first+offset); IsFree(address) {
			addresses = append(addresses, address)
		}
		if len(addresses) == n {
			return addresses, nil
		}
	}
	return nil, errors.New("no free port on 127.0.0.1")
}

// IsFree reports whether nothing listens on the address.
func IsFree(address string) bool {
	listener, err := net.Listen("tcp", address)
	return err == nil && listener.Close() == nil
}

// Answers returns a check for Await that passes when the URL answers 200.
func Answers(client *http.Client, url string) func(context.Context) error {
	return func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
		if err != nil {
			return err
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s answered %s", url, response.Status)
		}
		return nil
	}
}
