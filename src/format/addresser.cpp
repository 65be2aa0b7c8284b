#include "format/addresser.hpp"

#include "core/error.hpp"
#include "core/json_text.hpp"

namespace rowcall::format {

Addresser::Addresser(const Options& options, const Columns& records, const Columns& rows)
    : uses_primary_key_(options.key.empty() && !options.column && !options.per_poll),
      topic_name_(options.topic_name) {
  for (const std::string& name : options.key) {
    key_.push_back(Field::require(name, &records, rows, "message.key"));
  }
  if (options.topic) topic_.emplace(*options.topic, &records, rows, "message.topic");
  if (options.cloud_events && options.cloud_events->mode == CloudEvents::binary)
    attributes_.emplace(*options.cloud_events, records, rows);
  if (are_events(rows) && !options.per_poll) verb_ = find_column(rows, "verb");
  for (const HeaderOption& header : options.headers) {
    headers_.push_back({.option = header});
    if (header.constant) continue;
    headers_.back().field =
        Field::require(header.text, &records, rows, "message.headers." + header.name);
  }
}

void Addresser::begin(Batch& batch, std::span<const std::size_t> primary_key) {
  primary_key_ = uses_primary_key_ ? primary_key : std::span<const std::size_t>();
  source_name_ = batch.store(batch.source);
  if (!topic_name_.empty()) usual_topic_ = batch.store(topic_name_);
  for (HeaderSource& header : headers_) {
    header.stored.name = batch.store(header.option.name);
    if (!header.field) header.stored.value = batch.store(header.option.text);
  }
}

void Addresser::address(Batch& batch, const Record& record, Message& message) {
  message.key = store_key(batch, record);
  message.topic = topic_ ? store_topic(batch, record) : usual_topic_;
  message.is_delete = verb_ && record.rows.at(record.row, *verb_).text == "Delete";

  message.first_header = static_cast<std::uint32_t>(batch.headers.size());
  for (const HeaderSource& header : headers_) {
    if (!header.field) {
      batch.headers.push_back(header.stored);
    } else if (const Value value = record[*header.field]; !value.is_null()) {
      batch.headers.push_back({header.stored.name, batch.store(value.text)});
    }
  }
  message.end_header = static_cast<std::uint32_t>(batch.headers.size());

  if (!attributes_) return;
  for (const auto& [name, value] : attributes_->of(record)) {
    batch.headers.push_back({batch.store(name), batch.store(value)});
    ++message.attributes;
  }
}

Extent Addresser::store_topic(Batch& batch, const Record& record) const {
  const std::size_t begin = batch.arena.size();
  const FieldText::Filled filled = topic_->write(batch.arena, record);
  if (filled == FieldText::Filled::empty_field)
    throw Error(ErrorKind::bad_data, "The field that names the message's topic is empty.");
  return filled == FieldText::Filled::whole ? batch.since(begin) : usual_topic_;
}

Extent Addresser::store_key(Batch& batch, const Record& record) const {
  const std::size_t parts = key_.size() + primary_key_.size();
  const auto part = [&](std::size_t i) {
    return key_.empty() ? record.rows.at(record.row, primary_key_[i]) : record[key_[i]];
  };

  if (parts <= 1) {
    // Messages with no key would be spread over partitions, and lose their order.
    const Value value = parts == 0 ? Value() : part(0);
    return value.is_null() ? source_name_ : batch.store(value.text);
  }
  const std::size_t begin = batch.arena.size();
  for (std::size_t i = 0; i < parts; ++i) {
    batch.arena.append(i == 0 ? '[' : ',');
    if (!write_json(batch.arena, part(i))) {
      throw Error(ErrorKind::bad_data, "The message's key holds text that is not UTF-8.");
    }
  }
  batch.arena.append(']');
  return batch.since(begin);
}

}  // namespace rowcall::format
