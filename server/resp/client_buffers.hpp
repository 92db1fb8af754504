#pragma once

#include <deque>

#include "server/resp/session.hpp"

namespace seine::resp {

// Turns the bytes from a client into the bytes for it, and holds each reply back until all that it may rest
// on is durable. That includes the changes of other clients: "seen" is a promise too.
class ClientBuffers {
 public:
  ClientBuffers(Service& service, std::string address) : session_(service, std::move(address)) {}

  // Whether the client is to be read from. If it is held up, `run_requests` tries again.
  bool wants_input() const { return !session_.ended && hold_ == Hold::none; }
  // Where its next bytes go. Until `received`, only the methods for output may be called.
  std::span<char> input_space();
  void received(std::size_t bytes) { end_ += bytes; }
  // Runs the requests that are whole, until one is held up: by the limit on unsent replies, by a frozen
  // filter, or because it is the other clients' turn. As the writer, it returns after the sync.
  void run_requests(Writer = Writer::log_thread);
  // Those that have not run yet never will.
  void end() { session_.ended = true; }

  // Frees the replies that rest on no later batch.
  void release(Batch durable);
  // What may be sent now. It stays in place until `sent`.
  std::string_view output();
  void sent(std::size_t bytes);

  bool is_held_up() const { return hold_ != Hold::none && !session_.ended; }
  bool awaits_turn() const { return is_held_up() && hold_ == Hold::turn; }
  bool awaits_store() const { return !pending_.empty() || (is_held_up() && hold_ == Hold::frozen); }
  bool is_over() const { return session_.ended && unsent_ == 0; }
  bool is_authenticated() const { return session_.authenticated; }
  // No request and no reply is under way.
  bool is_at_rest() const { return begin_ == end_ && unsent_ == 0; }
  // Beyond the buffer that every client has.
  std::size_t memory() const;

 private:
  enum class Hold { none, unsent, frozen, turn };
  struct Pending {
    Batch batch;
    std::string bytes;
  };

  Hold run_while_possible();
  void move_input(std::size_t capacity);

  Session session_;
  RequestParser parser_;
  Hold hold_ = Hold::none;

  std::unique_ptr<char[]> input_;  // not a string, whose pages would all be touched
  std::size_t capacity_ = 0;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;

  // A reply passes through these three.
  std::deque<Pending> pending_;
  std::string released_;
  std::string leaving_;
  std::size_t sent_ = 0;    // of `leaving_`
  std::size_t unsent_ = 0;  // of all three
};

}  // namespace seine::resp
