package query

import (
	"bytes"
	"encoding/xml"
	"strconv"
	"time"
)

// TimeLayout is how EC2 writes a time, in UTC.
const TimeLayout = "2006-01-02T15:04:05.000Z"

// Writer builds an XML fragment. Its methods return it, for chaining.
type Writer struct {
	buf bytes.Buffer
}

// Bytes returns what has been written.
func (w *Writer) Bytes() []byte { return w.buf.Bytes() }

// Raw writes a fragment that another Writer built.
func (w *Writer) Raw(fragment []byte) { w.buf.Write(fragment) }

// Struct writes an element around what content writes.
func (w *Writer) Struct(name string, content func()) *Writer {
	w.buf.WriteString("<" + name + ">")
	content()
	w.buf.WriteString("</" + name + ">")
	return w
}

// Text writes an element that holds text.
func (w *Writer) Text(name, text string) *Writer {
	return w.Struct(name, func() {
		_ = xml.EscapeText(&w.buf, []byte(text)) // a bytes.Buffer never fails
	})
}

// Optional is Text, but writes nothing for empty text.
func (w *Writer) Optional(name, text string) *Writer {
	if text == "" {
		return w
	}
	return w.Text(name, text)
}

// Int writes a number.
func (w *Writer) Int(name string, n int) *Writer { return w.Text(name, strconv.Itoa(n)) }

// Bool writes true or false.
func (w *Writer) Bool(name string, b bool) *Writer { return w.Text(name, strconv.FormatBool(b)) }

// Time writes a time, or nothing for the zero time.
func (w *Writer) Time(name string, t time.Time) *Writer {
	if t.IsZero() {
		return w
	}
	return w.Text(name, t.UTC().Format(TimeLayout))
}

// Texts writes an EC2 list of strings.
func (w *Writer) Texts(name string, texts ...string) *Writer {
	return w.Struct(name, func() {
		for _, text := range texts {
			w.Text("item", text)
		}
	})
}

// Only writes an EC2 list that has one member.
func (w *Writer) Only(name string, member func()) *Writer {
	return w.Struct(name, func() { w.Struct("item", member) })
}

// Items writes an EC2 list of structures.
func Items[T any](w *Writer, name string, members []T, write func(*Writer, T)) {
	w.Struct(name, func() {
		for _, member := range members {
			w.Struct("item", func() { write(w, member) })
		}
	})
}
