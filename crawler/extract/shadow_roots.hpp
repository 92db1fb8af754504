#pragma once

struct myhtml_tree_node;

namespace seine::extract {

// Arranges the tree as a browser shows it (the DOM standard, section 4.2.2): the children of an element that
// has a declarative shadow root move into that root's slots, and those that no slot takes are dropped.
void fill_slots(myhtml_tree_node* document);

}  // namespace seine::extract
