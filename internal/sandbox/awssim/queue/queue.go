// Package queue is a message queue with the delivery rules of a standard SQS queue.
package queue

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// Message is one delivery of a message.
type Message struct {
	ID, Body string
	// Receipt names this delivery.
	Receipt    string
	Sent       time.Time
	Deliveries int

	visibleAt time.Time
}

// Queue is safe for concurrent use.
type Queue struct {
	mu       sync.Mutex
	messages []*Message
	sent     int
	changed  chan struct{}
}

// New returns an empty queue.
func New() *Queue { return &Queue{changed: make(chan struct{})} }

// Send adds a message that becomes visible after delay, and returns its ID.
func (q *Queue) Send(body string, delay time.Duration) string {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.sent++
	now := time.Now()
	m := &Message{ID: fmt.Sprintf("00000000-0000-4000-8000-%012x", q.sent), Body: body, Sent: now, visibleAt: now.Add(delay)}
	q.messages = append(q.messages, m)
	q.wakeReceivers()
	return m.ID
}

func (q *Queue) wakeReceivers() {
	close(q.changed)
	q.changed = make(chan struct{})
}

// Receive returns up to limit messages and hides them for hideFor. It waits up to wait for the first.
func (q *Queue) Receive(ctx context.Context, limit int, hideFor, wait time.Duration) []Message {
	deadline := time.Now().Add(wait)
	for {
		taken, wake, changed := q.take(limit, hideFor, deadline)
		if len(taken) > 0 || !time.Now().Before(deadline) {
			return taken
		}
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
		case <-time.After(time.Until(wake)):
		}
	}
}

// take also says when, and on what, a receiver that got nothing should look again.
func (q *Queue) take(limit int, hideFor time.Duration, deadline time.Time) ([]Message, time.Time, <-chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	var taken []Message
	now, wake := time.Now(), deadline
	for _, m := range q.messages {
		if len(taken) == limit {
			break
		}
		if !m.visibleAt.After(now) {
			m.Deliveries++
			m.Receipt, m.visibleAt = fmt.Sprintf("%s#%d", m.ID, m.Deliveries), now.Add(hideFor)
			taken = append(taken, *m)
		} else if m.visibleAt.Before(wake) {
			wake = m.visibleAt
		}
	}
	return taken, wake, q.changed
}

// Delete removes a message if the receipt is its latest. It returns false only for a malformed receipt.
func (q *Queue) Delete(receipt string) bool {
	if !strings.Contains(receipt, "#") {
		return false
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.messages = slices.DeleteFunc(q.messages, func(m *Message) bool { return m.Receipt == receipt })
	return true
}

// Hide sets how much longer a delivered message stays hidden. It tells whether the receipt is a message's latest.
func (q *Queue) Hide(receipt string, d time.Duration) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, m := range q.messages {
		if m.Deliveries > 0 && m.Receipt == receipt {
			m.visibleAt = time.Now().Add(d)
			q.wakeReceivers()
			return true
		}
	}
	return false
}

// Len counts the messages that are visible and hidden.
func (q *Queue) Len() (visible, hidden int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	now := time.Now()
	for _, m := range q.messages {
		if m.visibleAt.After(now) {
			hidden++
		}
	}
	return len(q.messages) - hidden, hidden
}
