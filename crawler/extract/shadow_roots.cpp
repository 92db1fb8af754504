#include "crawler/extract/shadow_roots.hpp"

#include <myhtml/myhtml.h>

#include <map>
#include <string_view>
#include <vector>

namespace seine::extract {
namespace {

using TreeNode = myhtml_tree_node_t;

std::string_view value_of_attribute(TreeNode* node, std::string_view name) {
  myhtml_tree_attr_t* attribute = myhtml_attribute_by_key(node, name.data(), name.size());
  std::size_t length = 0;
  const char* value = attribute != nullptr ? myhtml_attribute_value(attribute, &length) : nullptr;
  return value != nullptr ? std::string_view(value, length) : std::string_view();
}

bool is_shadow_root(TreeNode* node) {
  return node->tag_id == MyHTML_TAG_TEMPLATE && !value_of_attribute(node, "shadowrootmode").empty();
}

bool is_slot(TreeNode* node) {
  std::size_t length = 0;
  const char* name = myhtml_tag_name_by_id(node->tree, node->tag_id, &length);
  return name != nullptr && std::string_view(name, length) == "slot";
}

// In the document's order. `visit` returns whether to go below the node.
template <class Visit>
void for_each_below(TreeNode* top, const Visit& visit) {
  for (TreeNode* node = top->child; node != nullptr;) {
    if (visit(node) && node->child != nullptr) {
      node = node->child;
      continue;
    }
    while (node->next == nullptr && node->parent != top) node = node->parent;
    node = node->next;
  }
}

void fill_slots_of(TreeNode* root) {
  struct Slot {
    TreeNode* element;
    bool has_fallback = true;
  };
  std::map<std::string_view, Slot> slots;  // the first of each name
  for_each_below(root, [&](TreeNode* node) {
    if (is_slot(node)) slots.try_emplace(value_of_attribute(node, "name"), Slot{node});
    return !is_shadow_root(node);
  });
  std::vector<TreeNode*> children;
  for (TreeNode* child = root->parent->child; child != nullptr; child = child->next) {
    if (child != root && child->tag_id != MyHTML_TAG__COMMENT) children.push_back(child);
  }
  for (TreeNode* child : children) {
    myhtml_node_remove(child);
    const auto found = slots.find(value_of_attribute(child, "slot"));
    if (found == slots.end()) continue;
    Slot& slot = found->second;
    while (slot.has_fallback && slot.element->child != nullptr) myhtml_node_remove(slot.element->child);
    slot.has_fallback = false;
    myhtml_node_append_child(slot.element, child);
  }
}

}  // namespace

void fill_slots(TreeNode* document) {
  std::vector<TreeNode*> roots;
  for_each_below(document, [&](TreeNode* node) {
    if (is_shadow_root(node)) roots.push_back(node);
    return true;
  });
  // A second one in an element is an ordinary child, and has no parent once the first has dropped it.
  for (TreeNode* root : roots) {
    if (root->parent != nullptr && !is_slot(root->parent)) fill_slots_of(root);
  }
}

}  // namespace seine::extract
