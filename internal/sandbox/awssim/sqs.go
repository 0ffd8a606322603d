package awssim

import (
	"cmp"
	"crypto/md5" //nolint:gosec // SQS's own checksum
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/weft-efa/weft/internal/sandbox/awssim/queue"
)

const (
	defaultVisibilitySeconds = 30
	maxVisibilitySeconds     = 12 * 60 * 60
	maxMessages              = 10
	maxMessageBytes          = 1 << 20
	invalidReceipt           = "ReceiptHandleIsInvalid"
)

// onQueue wraps an action in the checks that the queue exists and that the caller may use it.
func onQueue(serve func(*Cloud, *request) error) func(*Cloud, *request) error {
	return func(c *Cloud, r *request) error {
		name := cmp.Or(r.params.Text("QueueName"), path.Base(r.params.Text("QueueUrl")))
		if err := c.permit(r, access(strings.TrimSuffix(r.name(), "Batch"), arn(sqsService, name))); err != nil {
			return err
		}
		if name != c.cluster.Name {
			return fail("QueueDoesNotExist", "The specified queue does not exist.")
		}
		return serve(c, r)
	}
}

// bounded reads an optional number.
func (r *request) bounded(name string, least, most, otherwise int) (int, error) {
	if !r.params.Has(name) {
		return otherwise, nil
	}
	n := r.params.Int(name)
	if n < least || n > most {
		return 0, invalidValue("Value %d for parameter %s is invalid. It must be from %d to %d.", n, name, least, most)
	}
	return n, nil
}

func (r *request) seconds(name string, most, otherwise int) (time.Duration, error) {
	n, err := r.bounded(name, 0, most, otherwise)
	return time.Duration(n) * time.Second, err
}

func checksum(body string) string {
	return fmt.Sprintf("%x", md5.Sum([]byte(body))) //nolint:gosec // SQS's own checksum
}

func (c *Cloud) getQueueURL(r *request) error {
	return r.reply(object{"QueueUrl": "http://" + r.host + "/" + Account + "/" + c.cluster.Name})
}

func (c *Cloud) getQueueAttributes(r *request) error {
	visible, hidden := c.queue.Len()
	return r.reply(object{"Attributes": object{
		"QueueArn": arn(sqsService, c.cluster.Name), "VisibilityTimeout": strconv.Itoa(defaultVisibilitySeconds),
		"ApproximateNumberOfMessages": strconv.Itoa(visible), "ApproximateNumberOfMessagesNotVisible": strconv.Itoa(hidden),
	}})
}

func (c *Cloud) sendMessage(r *request) error {
	body := r.params.Text("MessageBody")
	if body == "" || len(body) > maxMessageBytes {
		return invalidValue("The message body must have 1 to %d bytes.", maxMessageBytes)
	}
	delay, err := r.seconds("DelaySeconds", 900, 0)
	if err != nil {
		return err
	}
	return r.reply(object{"MessageId": c.queue.Send(body, delay), "MD5OfMessageBody": checksum(body)})
}

func (c *Cloud) receiveMessage(r *request) error {
	limit, badLimit := r.bounded("MaxNumberOfMessages", 1, maxMessages, 1)
	wait, badWait := r.seconds("WaitTimeSeconds", 20, 0)
	hideFor, badTimeout := r.seconds("VisibilityTimeout", maxVisibilitySeconds, defaultVisibilitySeconds)
	if err := cmp.Or(badLimit, badWait, badTimeout); err != nil {
		return err
	}
	var received []queue.Message
	c.unlocked(func() { received = c.queue.Receive(r.ctx, limit, hideFor, wait) })
	if len(received) == 0 {
		return r.reply(object{})
	}
	messages := make([]object, len(received))
	for i, m := range received {
		messages[i] = object{"MessageId": m.ID, "ReceiptHandle": m.Receipt, "Body": m.Body, "MD5OfBody": checksum(m.Body)}
		if r.params.Has("AttributeNames") || r.params.Has("MessageSystemAttributeNames") {
			messages[i]["Attributes"] = object{
				"SentTimestamp": strconv.FormatInt(m.Sent.UnixMilli(), 10), "ApproximateReceiveCount": strconv.Itoa(m.Deliveries),
			}
		}
	}
	return r.reply(object{"Messages": messages})
}

func (c *Cloud) deleteMessage(r *request) error {
	if !c.queue.Delete(r.params.Text("ReceiptHandle")) {
		return fail(invalidReceipt, "The receipt handle is not valid.")
	}
	return r.reply(object{})
}

func (c *Cloud) deleteMessageBatch(r *request) error {
	input, err := decode[struct {
		Entries []struct{ ID, ReceiptHandle string }
	}](r)
	switch {
	case err != nil:
		return err
	case len(input.Entries) == 0:
		return fail("EmptyBatchRequest", "The batch has no entries.")
	case len(input.Entries) > maxMessages:
		return fail("TooManyEntriesInBatchRequest", "A batch can have at most %d entries.", maxMessages)
	}
	deleted, failed := []object{}, []object{}
	for _, entry := range input.Entries {
		if c.queue.Delete(entry.ReceiptHandle) {
			deleted = append(deleted, object{"Id": entry.ID})
		} else {
			failed = append(failed, object{"Id": entry.ID, "Code": invalidReceipt, "SenderFault": true})
		}
	}
	return r.reply(object{"Successful": deleted, "Failed": failed})
}

func (c *Cloud) changeMessageVisibility(r *request) error {
	hideFor, err := r.seconds("VisibilityTimeout", maxVisibilitySeconds, 0)
	if err != nil {
		return err
	}
	if !c.queue.Hide(r.params.Text("ReceiptHandle"), hideFor) {
		return fail(invalidReceipt, "The receipt handle is not valid.")
	}
	return r.reply(object{})
}
