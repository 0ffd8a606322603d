package lastgood

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestLastGoodValueIsServedWhileReadsHangOrFail(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		answers, reads := make(chan int, 1), 0
		value := New("the number", time.Hour, func(context.Context) (int, error) {
			reads++
			if n := <-answers; n > 0 {
				return n, nil
			}
			return 0, errors.New("down")
		})
		expect := func(when string, want, wantReads int) {
			t.Helper()
			synctest.Wait()
			got, err := value.Get(t.Context())
			synctest.Wait()
			if got != want || (err != nil) != (want == 0) || reads != wantReads {
				t.Errorf("%s: got %d and error %v after %d reads, want %d after %d", when, got, err, reads, want, wantReads)
			}
		}
		answers <- 0
		expect("before any success", 0, 1)
		answers <- 1
		expect("at the first success", 1, 2)
		expect("while fresh", 1, 2)
		<-time.After(2 * time.Hour)
		expect("once stale", 1, 3)
		expect("while the read hangs", 1, 3)
		answers <- 0
		expect("just after it failed", 1, 3)
		<-time.After(2 * retryAfter)
		expect("at the retry", 1, 4)
		answers <- 2
		expect("after the retry", 2, 4)
	})
}
